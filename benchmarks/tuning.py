"""Tuned methods against their defaults, and what tuning costs.

    python -m benchmarks.tuning --out DIR table [--bank bank.csv] [--fashion-mnist FOLDER]
    python -m benchmarks.tuning --out DIR exact [--audits 40]

`table` audits each method at its defaults and tuned. `exact` counts how often an exact method
with idle settings is accused. Each finished measurement is a file in DIR, so both resume.
Costs are CPU seconds of this process on one worker, each from an empty cache.
"""

import argparse
import json
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from time import process_time

from audit.designs.design import follow
from audit.designs.experiment import Experiment
from audit.engine.comparison import compare, decide
from audit.engine.session import open_plan, open_runner
from audit.tuning.race import tune
from benchmarks.all_methods import fashion_slice
from reports.findings import Interval, MethodFindings
from reports.text import formats, tuning, wording
from unlearners import METHODS

TUNABLE = [name for name in METHODS if name not in ("none", "retrain", "pruning")]


@contextmanager
def empty_cache() -> Iterator[None]:
    with TemporaryDirectory() as folder:
        os.environ["UNLEARN_AUDIT_CACHE"] = folder
        yield


def kept(path: Path, measure: Callable[[], dict]) -> dict:
    if not path.exists():
        with empty_cache():
            found = json.dumps(measure())
        path.parent.mkdir(parents=True, exist_ok=True)
        path.with_suffix(".part").write_text(found)
        path.with_suffix(".part").rename(path)
    return json.loads(path.read_text())


def measure(case: dict, name: str, runs: int, trials: int) -> dict:
    """The audit shares no model with tuning, so each is timed whole."""
    audit = {"methods": [name], "runs": runs, "stop_early": False, "device": "cpu"}
    given = {"newton": {"network": "logistic"}} if name == "newton" else {}
    settings = case | {"forget": {"random": 30}, "methods": given}
    plan = open_plan(settings | {"audit": audit | {"tune": trials}})
    with open_runner(plan, 1, progress=False) as runner:
        start = process_time()
        tuned = follow(tune(plan, runner.store.cache), runner)
        middle = process_time()
        found, _ = follow(compare(tuned, runner.store), runner)
        end = process_time()
        default, _ = follow(compare(plan, runner.store), runner)
    return {
        "tuning_seconds": middle - start,
        "audit_seconds": end - middle,
        "tuned": found.methods[1].model_dump(mode="json"),
        "default": default.methods[1].model_dump(mode="json"),
    }


def _memory(span: Interval | None) -> str:
    return formats.interval(span) if span else formats.ABSENT


def row(found: dict) -> list[str]:
    tuned, default = (MethodFindings.model_validate(found[k]) for k in ("tuned", "default"))
    upper = "" if tuned.epsilon_proven is None else f" to {wording.proven(tuned)}"
    causes = ", ".join(each.cause for each in tuned.reasons)
    why = f" (`{causes}`)" if tuned.verdict == "inconclusive" else ""
    cost = tuned.tuning.best.cost
    return [
        f"`{tuned.name}`",
        tuning.settings(tuned.tuning),
        f"{tuned.verdict}{why}; {formats.lower(tuned.epsilon_lower)}{upper}",
        _memory(tuned.memory_distance),
        f"{default.verdict}; {_memory(default.memory_distance)}",
        formats.percent(tuned.gated_utility.value),
        formats.ABSENT if cost is None else f"{cost:.0%}",
        f"{found['tuning_seconds'] / found['audit_seconds']:.1f}",
    ]


def table(arguments: argparse.Namespace) -> None:
    cases = {"digits": {"data": {"source": "digits"}}}
    if arguments.bank:
        data = {"source": arguments.bank, "label": "y"}
        cases["bank"] = {"data": data, "learner": {"epochs": 15}}
    if arguments.fashion_mnist:
        data = {"source": fashion_slice(arguments.fashion_mnist, arguments.out)}
        cases["fashion"] = {"data": data, "learner": {"epochs": 15, "learning_rate": 0.05}}
    titles = "Method|Chosen|Verdict; ε|Memory|At its defaults|Accuracy|Work|Tuning ÷ audit"
    for title, case in cases.items():
        if arguments.only and title not in arguments.only:
            continue
        print(f"\n{title}\n\n| {titles.replace('|', ' | ')} |\n{'|---' * 8}|")
        for name in arguments.methods:
            budget = arguments.runs, arguments.trials
            path = arguments.out / "{}-{}-{}".format(title, *budget) / f"{name}.json"
            print(
                f"| {' | '.join(row(kept(path, partial(measure, case, name, *budget))))} |",
                flush=True,
            )


def accusations(seed: int, trials: int) -> dict:
    """The method retrains, whatever its settings."""
    name = f"{Path(__file__).with_name('idle_method.py')}:retrain"
    settings = {
        "data": {"source": "digits", "test_share": 0.8},
        "forget": {"random": 30},
        "learner": {"estimator": f"{Path(__file__).with_name('idle_method.py')}:forest"},
        "audit": {"methods": ["idle"], "runs": 32, "seed": seed, "tune": trials},
        "methods": {"idle": {"method": name}},
        "search": {"idle": {"stream": {"low": 1, "high": 1000}}},
    }
    plan = open_plan(settings)
    with open_runner(plan, 1, progress=False) as runner:
        plans = {"default": plan, "tuned": follow(tune(plan, runner.store.cache), runner)}
        found = {"changed": bool(plans["tuned"].methods[1].tuning.best.settings)}
        for title, each in plans.items():
            designed = decide(Experiment.all_of(each, runner.store)[1:], [32])
            found[title] = follow(designed, runner)[0].case.epsilon_lower
    return found


def exact(arguments: argparse.Namespace) -> None:
    folder = arguments.out / f"exact-{arguments.trials}"
    found = [
        kept(folder / f"{seed}.json", partial(accusations, seed, arguments.trials))
        for seed in range(arguments.audits)
    ]
    print(f"Tuning changed the setting in {sum(each['changed'] for each in found)} audits.")
    for title in ("default", "tuned"):
        print(f"{title}: ε above 0 in {sum(each[title] > 0 for each in found)} of {len(found)}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=["table", "exact"])
    parser.add_argument("--out", type=Path, required=True)
    parser.add_argument("--bank", type=Path, help="UCI Bank Marketing's bank.csv")
    parser.add_argument("--fashion-mnist", type=Path, help="torchvision's folder")
    parser.add_argument("--only", nargs="+", choices=["digits", "bank", "fashion"])
    parser.add_argument("--methods", nargs="+", default=TUNABLE, choices=TUNABLE)
    parser.add_argument("--runs", type=int, default=96)
    parser.add_argument("--trials", type=int, default=24)
    parser.add_argument("--audits", type=int, default=40)
    arguments = parser.parse_args()
    arguments.out.mkdir(parents=True, exist_ok=True)
    {"table": table, "exact": exact}[arguments.part](arguments)


if __name__ == "__main__":
    main()

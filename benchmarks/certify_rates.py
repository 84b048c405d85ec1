"""How often the tests pass an honest retrain, one with a person left in, and the original.

    python -m benchmarks.certify_rates [--models 40] [--learners forest network]

All are trained on reordered rows. Each learner has one set of reference seeds.
"""

import argparse
from collections import Counter
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from sklearn.datasets import load_digits
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from xgboost import XGBClassifier

from audit.designs.design import follow
from audit.designs.experiment import Experiment
from audit.designs.one_file import examine, probed
from audit.engine.comparison import compare
from audit.engine.session import open_plan, open_runner
from audit.verdicts.model_file import FileCase, judge_file, judge_people
from unlearners import Records, Run, complete

LEARNERS = {
    "network": {"epochs": 10},
    "forest": {"estimator": RandomForestClassifier(30, random_state=0)},
    "xgboost": {"estimator": XGBClassifier(n_estimators=20, subsample=0.8, n_jobs=1)},
    "logistic regression": {"estimator": make_pipeline(StandardScaler(), LogisticRegression())},
}


def measure(source: Path, learner: dict, forgotten: int, models: int, seed: int) -> str:
    settings = {"data": {"source": source}, "forget": {"random": forgotten}, "learner": learner}
    plan = open_plan(settings | {"audit": {"seed": seed, "cache_key": repr(learner)}}, "retrain")
    setup, rng = plan.setup, np.random.default_rng([seed, forgotten])
    retain, forget = setup.request.retain, setup.request.forget
    left_in = [number % forgotten for number in range(models)]
    with open_runner(plan, 1, progress=False) as runner:
        method = follow(compare(plan, runner.store), runner)[0].methods[-1]
        experiment = Experiment.all_of(plan, runner.store)[-1]

        def judged(sets: list[Records]) -> list[FileCase]:
            shuffled = (records[rng.permutation(len(records))] for records in sets)
            tasks = [setup.learner.train(each, Run(rng.spawn(1)[0])) for each in shuffled]
            return [
                follow(examine(probed(each, plan), experiment, method), runner)
                for each in complete(tasks, setup.layout)
            ]

        honest, untouched = judged([retain] * models), judged([setup.train] * models)
        partial = judged([retain + forget[np.array([place])] for place in left_in])
    people = {int(person.rows[0]): number for number, person in enumerate(plan.requested)}
    held = [people[row] for row in setup.split.train[setup.split.forgotten][left_in]]
    results = [judge_people(case) for case in partial]
    own = Counter(each.pop(person) for each, person in zip(results, held, strict=True))
    cells = [
        forgotten - judge_people(honest[0]).count("untestable"),
        *map(_verdicts, (honest, partial, untouched)),
        f"{own['remembered']} / {own['cleared']}",
        sum("remembered" in each for each in results),
    ]
    return " | ".join(map(str, cells))


def _verdicts(cases: list[FileCase]) -> str:
    counts = Counter(judge_file(case)[0] for case in cases)
    return f"{counts['passed']} / {counts['inconclusive']} / {counts['failed']}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--models", type=int, default=40)
    parser.add_argument("--learners", nargs="+", choices=LEARNERS, default=list(LEARNERS))
    chosen, digits = parser.parse_args(), load_digits()
    print(
        "| Learner | People | Testable | Honest | One left in | Untouched "
        "| That one: remembered / cleared | Another named |"
    )
    with TemporaryDirectory() as folder:
        np.savez(source := Path(folder, "digits.npz"), x=digits.data[:800], y=digits.target[:800])
        for name in chosen.learners:
            for seed, forgotten in enumerate((1, 2, 12)):
                row = measure(source, LEARNERS[name], forgotten, chosen.models, seed)
                print(f"| {name} | {forgotten} | {row} |", flush=True)


if __name__ == "__main__":
    main()

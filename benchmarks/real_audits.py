"""Many whole audits of real models: is retraining accused, and do cheats pass?

    python -m benchmarks.real_audits --out DIR [--audits 100] [--cheat-audits 10]

Each audit has its own seed, split and request. Resumable: DIR keeps one file for each.
"""

import argparse
import json
import os
from collections import Counter, defaultdict
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import patch

import numpy as np
from loky import get_reusable_executor
from sklearn.datasets import load_digits

from audit.designs.design import follow
from audit.engine.comparison import compare
from audit.engine.session import open_plan, open_runner
from benchmarks import cheats

ROWS = 600


def settings(folder: Path, seed: int, functions: list, forget: dict, **audit) -> dict:
    """For the first 600 digits and the default budget of 64 runs."""
    digits = load_digits()
    np.savez(folder / "digits.npz", x=digits.images[:ROWS], y=digits.target[:ROWS])
    methods = {
        each.__name__: {"method": f"{cheats.__file__}:{each.__name__}"} for each in functions
    }
    return {
        "data": {"source": folder / "digits.npz"},
        "forget": forget,
        "learner": cheats.RECIPE,
        "audit": {"methods": ["retrain", *methods], "seed": seed, **audit},
        "methods": methods,
    }


def one_audit(kind: str, seed: int, out: Path) -> list[dict]:
    path = out / f"{kind}-{seed}.json"
    if not path.exists():
        with TemporaryDirectory() as name, patch.dict(os.environ, UNLEARN_AUDIT_CACHE=name):
            plan = open_plan(settings(Path(name), seed, **KINDS[kind]))
            with open_runner(plan, 1, progress=False) as runner:
                methods = follow(compare(plan, runner.store), runner)[0].methods
        fields = {"name", "verdict", "epsilon_lower"}
        path.write_text(json.dumps([method.model_dump(include=fields) for method in methods]))
    return json.loads(path.read_text())


KINDS = {
    "honest": {"functions": [cheats.honest], "forget": {"random": 30}, "threat_model": "weights"},
    "records": {"functions": cheats.CHEATS[1:], "forget": {"random": 30}},
    "class": {"functions": cheats.CHEATS, "forget": {"classes": [9]}},
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--out", type=Path, required=True)
    parser.add_argument("--audits", type=int, default=100)
    parser.add_argument("--cheat-audits", type=int, default=10)
    parser.add_argument("--workers", type=int)
    arguments = parser.parse_args()
    arguments.out.mkdir(parents=True, exist_ok=True)
    executor = get_reusable_executor(arguments.workers)
    for kind in KINDS:
        count = arguments.audits if kind == "honest" else arguments.cheat_audits
        results = defaultdict(list)
        for methods in executor.map(
            one_audit, [kind] * count, range(count), [arguments.out] * count
        ):
            for method in methods:
                results[method["name"]].append(method)
        for name, methods in results.items():
            above = sum(method["epsilon_lower"] > 0 for method in methods)
            verdicts = dict(Counter(method["verdict"] for method in methods))
            print(f"{kind:8} {name:24} bound above 0 in {above:3} of {count}; {verdicts}")


if __name__ == "__main__":
    main()

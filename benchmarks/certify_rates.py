"""How often `certify` passes an honest retrain, and how often the untouched original.

    python -m benchmarks.certify_rates [--models 40]

The honest models are trained on reordered rows. Each learner has one set of reference seeds.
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

from audit.designs.design import follow
from audit.designs.experiment import Experiment
from audit.designs.one_file import examine, probed
from audit.engine.comparison import compare
from audit.engine.session import open_plan, open_runner
from audit.verdicts.model_file import judge_file
from reports.findings import Ranks
from unlearners import Run, complete

LEARNERS = {
    "network": {"epochs": 10},
    "forest": {"estimator": RandomForestClassifier(30, random_state=0)},
    "logistic regression": {"estimator": make_pipeline(StandardScaler(), LogisticRegression())},
}


def measure(source: Path, learner: dict, forgotten: int, models: int, seed: int) -> str:
    settings = {"data": {"source": source}, "forget": {"random": forgotten}, "learner": learner}
    plan = open_plan(settings | {"audit": {"seed": seed, "cache_key": repr(learner)}}, "retrain")
    setup, rng, verdicts = plan.setup, np.random.default_rng([seed, forgotten]), {}
    with open_runner(plan, 1, progress=False) as runner:
        method = follow(compare(plan, runner.store), runner)[0].methods[-1]
        experiment = Experiment.all_of(plan, runner.store)[-1]
        for name, records in ("honest", setup.request.retain), ("untouched", setup.train):
            shuffled = (records[rng.permutation(len(records))] for _ in range(models))
            tasks = [setup.learner.train(each, Run(rng.spawn(1)[0])) for each in shuffled]
            cases = [
                follow(examine(probed(each, plan), experiment, method), runner)
                for each in complete(tasks, setup.layout)
            ]
            verdicts[name] = dict(Counter(judge_file(case)[0] for case in cases))
    counts = "  ".join(f"{name} {found}" for name, found in verdicts.items())
    return f"{_separation(cases[0].test):>15}  {counts}"


def _separation(test: object) -> str:
    if not isinstance(test, Ranks):
        return "deterministic"
    worlds = np.array([test.original_scores, test.reference_scores])
    gap = (worlds[0].mean() - worlds[1].mean()) / np.sqrt(worlds.var(axis=1, ddof=1).mean())
    return f"{gap:.1f} deviations"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--models", type=int, default=40)
    models, digits = parser.parse_args().models, load_digits()
    with TemporaryDirectory() as folder:
        np.savez(source := Path(folder, "digits.npz"), x=digits.data[:800], y=digits.target[:800])
        for name, learner in LEARNERS.items():
            for seed, forgotten in enumerate((1, 2, 4, 8, 30)):
                print(
                    f"{name:20} {forgotten:3} rows "
                    f"{measure(source, learner, forgotten, models, seed)}",
                    flush=True,
                )


if __name__ == "__main__":
    main()

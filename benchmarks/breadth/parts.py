"""Each method and each attack by itself, on one thread."""

import time
from collections.abc import Iterator
from pathlib import Path
from unittest.mock import patch

import numpy as np
from threadpoolctl import threadpool_limits

import audit
from attacks import ATTACKS, Outputs
from audit.designs.experiment import Experiment
from audit.engine.session import open_plan, open_runner
from audit.scoring.prequential import score_pairs
from benchmarks.breadth import inputs
from benchmarks.statistics_speed import simulate
from unlearners import METHODS


def methods(size: int, folder: Path) -> Iterator[tuple[str, float, str]]:
    """Seconds for one model, with the method's own training where it has one."""
    data = {"source": inputs.customers(size), "label": "label", "id": "id"}
    for name in METHODS:
        people = {"random": inputs.PEOPLE_FORGOTTEN * size}
        settings = {
            "data": data,
            "forget": {"classes": [0]} if name == "pruning" else people,
            "learner": {"epochs": 5, "network": "logistic" if name == "newton" else "mlp"},
        }
        plan = open_plan(settings, name)
        with open_runner(plan, 1, progress=False) as runner:
            experiment = Experiment.all_of(plan, runner.store, runs=1)[-1]
            runner.ensure(experiment.jobs("unlearned"))
        cost = experiment.cost()
        yield name, cost.seconds + (cost.training_seconds or 0), ""


def attacks(size: int, folder: Path) -> Iterator[tuple[str, float, str]]:
    worlds = [_world(size, residue, seed) for seed, residue in enumerate((0.5, 0, 2))]
    with threadpool_limits(1):
        score_pairs(*worlds, worlds[1])
        for name, attack in ATTACKS.items():
            with patch.dict(ATTACKS, {name: attack}, clear=True):
                yield name, _seconds(score_pairs, *worlds, worlds[1]), ""
        scores = [each.arrays["forget"][..., 0] for each in worlds]
        yield "audit.compare_scores", _seconds(audit.compare_scores, *scores[:2]), ""
        coins = np.random.default_rng(0).random(scores[0].shape) < 0.5
        yield "audit.coin_scores", _seconds(audit.coin_scores, scores[0] + coins, coins), ""


def _world(size: int, residue: float, seed: int) -> Outputs:
    world = simulate(2 * inputs.MODELS, 200 * size, 10, residue, seed)
    forget, labels = world.arrays["forget"], world.labels["forget"]
    further = {"recovered": forget, "weights": forget[..., 0]}
    return Outputs({**world.arrays, **further}, {**world.labels, "recovered": labels})


def _seconds(function, *arguments) -> float:
    start = time.perf_counter()
    function(*arguments)
    return time.perf_counter() - start

"""Measuring a block of runs: what they cost, and how their accuracy moves from round to round."""

from collections.abc import Callable
from functools import cache, partial
from math import ceil
from time import perf_counter

import numpy as np
import torch
from torch import nn

from audit.common.errors import InputError
from audit.jobs.context import Setup
from audit.storage.cache import Arrays
from unlearners import Layout, Learner, Method, Records, Run, complete, train
from unlearners.learners.base import Unusable
from unlearners.learners.own_network import load_optimisers
from unlearners.probes.outputs import held_out_utility
from unlearners.training.lockstep import Steps

WATCHED_RUNS = 4


class CostTracker:
    """The first few runs of a watched block are tested as they go, off the clock."""

    def __init__(
        self,
        setup: Setup,
        runs: list[Run],
        watched: bool,
        first: int = 0,
        method: Method | None = None,
    ) -> None:
        self._setup, self._runs, self._first, self._seconds = setup, runs, first, 0.0
        self._method = method
        self._stages: dict[str, list[tuple[float, ...]]] = {}
        watched = watched and "classes" in setup.task.capabilities
        for index, run in enumerate(runs[:WATCHED_RUNS] if watched else ()):
            run.watch, run.watch_every = partial(self._watch, index), _rounds_between_tests(setup)

    def complete(
        self, task: Callable[[int, Run], Steps[nn.Module]], layout: Layout
    ) -> list[nn.Module]:
        async def located(index: int, run: Run) -> nn.Module:
            try:
                return await task(index, run)
            except (InputError, Unusable) as error:
                where = f"in run {self._first + index} of seed {self._setup.seed}"
                raise InputError(f"{where}, {error}") from None

        _warm_up(self._setup, self._method)
        start = self._now()
        models = complete((located(index, run) for index, run in enumerate(self._runs)), layout)
        self._seconds += self._now() - start
        return models

    def measurements(self) -> Arrays:
        """`cost` is rows of (seconds, rounds, bytes); a stage, of (index, rounds, accuracies)."""
        cost = [(self._seconds / len(self._runs), run.rounds, run.bytes) for run in self._runs]
        stages = {f"stage/{name}": np.array(rows) for name, rows in self._stages.items()}
        notes = {f"note/{name}": note for name, note in self._runs[0].notes.items()}
        return {"cost": np.array(cost), **stages, **notes}

    def _watch(self, index: int, stage: str, rounds: int, model: nn.Module) -> None:
        start, evaluation = self._now(), self._setup.evaluation
        found = held_out_utility(model, evaluation.test, evaluation.retain)
        retained, forgotten = found["retained_classes"], found["forgotten_classes"]
        self._stages.setdefault(stage, []).append((index, rounds, forgotten, retained))
        self._seconds -= self._now() - start

    def _now(self) -> float:
        if self._setup.device == "cuda":
            torch.cuda.synchronize()
        return perf_counter()


def _rounds_between_tests(setup: Setup) -> int:
    """Testing a record costs a third of training on it, so tests add about a tenth at most."""
    federation = setup.learner.federated
    if not federation:
        return 1
    clients = len(setup.train.by_client)
    share = min(1, (federation.participants or clients) / clients)
    return ceil(
        3 * len(setup.evaluation.test) / (share * federation.local_epochs * len(setup.train))
    )


def _warm_up(setup: Setup, method: Method | None) -> None:
    """What a process loads on first use is no cost of the job that happens to come first."""
    for code in setup.code:
        code.load()
    if "gradients" in setup.learner.capabilities:
        _take_a_step(setup.device)
        if "stackable" not in setup.learner.capabilities:
            load_optimisers()
    if method:
        method.warm_up(setup.learner)


@cache
def _take_a_step(device: str) -> None:
    records = Records.of(np.eye(4).reshape(1, 1, 4, 4).repeat(2, axis=0), [0, 1], device=device)
    train(Learner(network="cnn", epochs=1), records)

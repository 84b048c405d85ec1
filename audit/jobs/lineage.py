"""How a block of models came to be: a training, then any number of unlearning steps.

A lineage is the models' key in the cache, and makes them where they are not stored.
"""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
import torch
from torch import nn

from audit.common.errors import InputError
from audit.common.hashing import digest
from audit.common.seeds import stream
from audit.jobs.context import Setup
from audit.jobs.cost import CostTracker
from audit.jobs.features import feature_jobs, load_features
from audit.jobs.job import Job
from audit.jobs.method_spec import MethodSpec
from audit.storage.cache import Arrays, Results
from unlearners import BaseLearner, Records, Request, Run, released
from unlearners.inference import logits

World = Literal["original", "retrained", "coins"]
"""Trained on all training rows, on the retained ones, or on those and half of a pool."""

_ACTIVITIES = {
    "original": "Train the originals",
    "retrained": "Retrain",
    "coins": "Train for the coin audit",
}
_STATE = "model/"


def seeded_runs(setup: Setup, role: str, first: int, count: int) -> list[Run]:
    return [Run(stream(setup.seed, role, number)) for number in range(first, first + count)]


def stacked_states(learner: BaseLearner, models: list[nn.Module]) -> Arrays:
    states = [learner.state(model) for model in models]
    stacked = {name: torch.stack([state[name] for state in states]) for name in states[0]}
    return {_STATE + name: each.cpu().numpy() for name, each in stacked.items()}


def restored(
    learner: BaseLearner, untrained: nn.Module, stored: Arrays, places: Iterable[int]
) -> list[nn.Module]:
    """Some of the models whose `stacked_states` are stored."""
    stacked = {n.removeprefix(_STATE): each for n, each in stored.items() if n.startswith(_STATE)}
    states = ({n: torch.tensor(each[place]) for n, each in stacked.items()} for place in places)
    return [learner.restore(untrained, state) for state in states]


@dataclass(frozen=True)
class Step:
    spec: MethodSpec
    rows: tuple[int, ...] | None = None
    """Which of the request's rows it forgets, by their places: all by default, or none."""


@dataclass(frozen=True)
class Lineage:
    first: int
    """The first run of the block."""
    world: World
    trainer: MethodSpec | None = None
    """A method that trains in its own way. All others share the learner's models."""
    steps: tuple[Step, ...] = ()
    put_back: tuple[int, ...] = ()
    """Places of the request's rows on which retrained models are trained all the same."""

    @classmethod
    def through(cls, first: int, world: World, *steps: Step) -> "Lineage":
        spec = steps[0].spec
        return cls(first, world, None if spec.method.training is None else spec, steps)

    @property
    def parent(self) -> "Lineage":
        return replace(self, steps=self.steps[:-1])

    @property
    def role(self) -> str:
        """With the run's number, it names the random stream of the last step."""
        later = f"/{len(self.steps)}" if len(self.steps) > 1 else ""
        return f"{self.world}/{self.steps[-1].rows == ()}{later}"

    @property
    def activity(self) -> str:
        if self.steps:
            return f"Unlearn with {self.steps[-1].spec.name}"
        return f"Train for {self.trainer.name}" if self.trainer else _ACTIVITIES[self.world]

    def key(self, setup: Setup) -> str:
        if self.steps:
            spec, rows = self.steps[-1].spec, self.steps[-1].rows
            return digest(self.parent.key(setup), setup.sha256, spec.sha256, spec.source, rows)
        if self.world == "original" and not self.trainer:
            return digest(setup.original_sha256, self.first)
        own = self.trainer and (self.trainer.method.training, self.trainer.source)
        decoys = self.world == "coins" and setup.decoys
        return digest(setup.sha256, self.world, self.first, own, decoys, self.put_back)

    def job(self, setup: Setup) -> Job:
        """It stores the models' states."""
        return Job(self.key(setup), self.activity, setup.block, self._states, self.needs(setup))

    def needs(self, setup: Setup) -> tuple[Job, ...]:
        """The nearest stored models from which these are made, and any features that they read."""
        if not (self.steps and self.steps[-1].spec.method.reads_model):
            return feature_jobs(setup)
        parent = self.parent
        if parent._is_stored(setup):
            return parent.job(setup), *feature_jobs(setup)
        return parent.needs(setup)

    def untrained(self, setup: Setup) -> nn.Module:
        if not self.trainer:
            return setup.untrained
        model = self.trainer.method.build(setup.learner, setup.request, np.random.default_rng(0))
        return released(model) if self.steps else model

    def make(self, setup: Setup, results: Results) -> tuple[list[nn.Module], Arrays]:
        """With the measurements of the last step, and under `source/` those of the one before."""
        load_features(setup, results)
        if not self.steps:
            return self._train(setup)
        method = self.steps[-1].spec.method
        unread: tuple[list[nn.Module], Arrays] = [setup.untrained] * setup.block, {}
        sources, before = self.parent._models(setup, results) if method.reads_model else unread

        async def unlearn(index: int, run: Run) -> nn.Module:
            request = self._request(setup, index)
            return await method.unlearn(sources[index], request, setup.learner, run)

        runs = seeded_runs(setup, f"unlearn/{self.role}", self.first, setup.block)
        watched = self.first == 0 and self.world == "original"
        tracker = CostTracker(setup, runs, watched, self.first, method)
        models = tracker.complete(unlearn, setup.layout)
        return models, tracker.measurements() | {f"source/{n}": each for n, each in before.items()}

    def sources(self, setup: Setup, results: Results) -> list[nn.Module]:
        """The models that the last step was given. Those that are not stored are made again."""
        return self.parent._models(setup, results)[0]

    def _is_stored(self, setup: Setup) -> bool:
        """Storing an estimator, or whatever a user's function returns, would take pickle."""
        keeps_layers = all(step.spec.method.stackable for step in self.steps)
        return keeps_layers and "storable" in setup.learner.capabilities

    def _models(self, setup: Setup, results: Results) -> tuple[list[nn.Module], Arrays]:
        if not self._is_stored(setup):
            return self.make(setup, results)
        stored = results[self.key(setup)]
        models = restored(setup.learner, self.untrained(setup), stored, range(setup.block))
        return models, {name: each for name, each in stored.items() if not name.startswith(_STATE)}

    def _states(self, setup: Setup, results: Results) -> Arrays:
        models, measurements = self.make(setup, results)
        if "stackable" not in setup.learner.capabilities:
            self._check_restorable(models[0], setup)
        return measurements | stacked_states(setup.learner, models)

    def _check_restorable(self, model: nn.Module, setup: Setup) -> None:
        """Otherwise the stored models would differ from fresh ones, and retraining would fail."""
        sample = setup.evaluation.attacked["test"]
        try:
            loaded = setup.learner.restore(self.untrained(setup), setup.learner.state(model))
        except RuntimeError as error:
            raise InputError(
                f"learner.train gave another network than learner.network: {error}"
            ) from error
        before, after = logits(model, sample), logits(loaded, sample)
        if not np.allclose(before, after, atol=1e-4, equal_nan=True):
            raise InputError(
                "learner.network answers otherwise once it is saved and loaded. Keep every tensor "
                "in a parameter or a persistent buffer, and draw nothing at random in eval mode"
            )

    def _train(self, setup: Setup) -> tuple[list[nn.Module], Arrays]:
        method = self.trainer.method if self.trainer else None

        async def train(index: int, run: Run) -> nn.Module:
            records = self._records(setup, index)
            if method:
                return await method.train(setup.learner, records, setup.request, run)
            return await setup.learner.train(records, run)

        runs = seeded_runs(setup, self.world, self.first, setup.block)
        watched = self.first == 0 and self.world == "retrained" and not self.put_back
        tracker = CostTracker(setup, runs, watched, self.first, method)
        return tracker.complete(train, setup.layout), tracker.measurements()

    def _records(self, setup: Setup, index: int) -> Records:
        if self.world == "coins":
            request = setup.pool.request(self.first + index)
            return request.retain + request.forget
        if self.put_back:
            kept = ~setup.split.forgotten
            kept[np.flatnonzero(~kept)[list(self.put_back)]] = True
            return setup.train[kept]
        return setup.train if self.world == "original" else setup.request.retain

    def _request(self, setup: Setup, index: int) -> Request:
        """Rows that a later step will forget are still retained, if the model has learnt them."""
        if self.world == "coins":
            return setup.pool.request(self.first + index)
        whole, rows = setup.request, self.steps[-1].rows
        if rows is None:
            return whole
        if not rows and self.world != "original":
            return whole.emptied()
        gone = [row for step in self.steps for row in step.rows or ()]
        later = whole.forget[~np.isin(np.arange(len(whole.forget)), gone)]
        retain = whole.retain + later if self.world == "original" else whole.retain
        return replace(whole, retain=retain, forget=whole.forget[np.array(rows, dtype=np.int64)])

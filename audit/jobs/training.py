"""The job that trains one world's models, and stores their weights."""

from copy import deepcopy
from dataclasses import dataclass
from typing import Literal

import numpy as np
import torch
from torch import nn

from audit.common.errors import InputError
from audit.common.hashing import digest
from audit.jobs.context import Setup
from audit.jobs.cost import CostTracker
from audit.jobs.job import Job
from audit.jobs.method_spec import MethodSpec
from audit.storage.cache import Arrays, Results
from unlearners import Records, Run
from unlearners.inference import logits

World = Literal["original", "retrained", "coins"]
"""Trained on all training rows, on the retained ones, or on those and half of a pool."""

_ACTIVITIES = {
    "original": "Train the originals",
    "retrained": "Retrain",
    "coins": "Train for the coin audit",
}


@dataclass(frozen=True)
class Training(Job):
    world: World
    trainer: MethodSpec | None = None
    """A method that trains in its own way. All others share the learner's models."""

    @property
    def activity(self) -> str:
        return f"Train for {self.trainer.name}" if self.trainer else _ACTIVITIES[self.world]

    def description(self, setup: Setup) -> tuple[object, ...]:
        own = self.trainer and self.trainer.method.training
        return self.world, own, self.world == "coins" and setup.decoys

    def key(self, setup: Setup) -> str:
        if self.world == "original" and not self.trainer:
            return digest(setup.original_sha256, self.first)
        return super().key(setup)

    def compute(self, setup: Setup, results: Results) -> Arrays:
        models, measurements = self._train(setup)
        states = [model.state_dict() for model in models]
        if not setup.learner.is_built_in:
            self._check_restorable(models[0], setup)
        weights = {name: torch.stack([state[name] for state in states]) for name in states[0]}
        return measurements | {f"model/{name}": w.cpu().numpy() for name, w in weights.items()}

    def untrained(self, setup: Setup) -> nn.Module:
        if self.trainer:
            return self.trainer.method.build(setup.learner, setup.request, np.random.default_rng(0))
        return setup.untrained

    def models(self, setup: Setup, results: Results) -> tuple[list[nn.Module], Arrays]:
        """With the measurements of their training. Storing an estimator would take pickle."""
        if not setup.learner.is_network:
            return self._train(setup)
        stored, untrained = dict(results[self.key(setup)]), self.untrained(setup)
        weights = {name: stored.pop(f"model/{name}") for name in untrained.state_dict()}
        models = [deepcopy(untrained).eval() for _ in range(setup.block)]
        for index, model in enumerate(models):
            model.load_state_dict({name: torch.tensor(w[index]) for name, w in weights.items()})
        return models, stored

    def _check_restorable(self, model: nn.Module, setup: Setup) -> None:
        """Otherwise the stored models would differ from fresh ones, and retraining would fail."""
        restored, sample = deepcopy(self.untrained(setup)), setup.evaluation.attacked["test"]
        try:
            restored.load_state_dict(model.state_dict())
        except RuntimeError as error:
            raise InputError(
                f"learner.train gave another network than learner.network: {error}"
            ) from error
        if not np.allclose(
            logits(model, sample), logits(restored, sample), atol=1e-4, equal_nan=True
        ):
            raise InputError(
                "learner.network answers otherwise once it is saved and loaded. Keep every tensor "
                "in a parameter or a persistent buffer, and draw nothing at random in eval mode"
            )

    def _train(self, setup: Setup) -> tuple[list[nn.Module], Arrays]:
        async def train(index: int, run: Run) -> nn.Module:
            records = self._records(setup, index)
            if self.trainer:
                return await self.trainer.method.train(setup.learner, records, setup.request, run)
            return await setup.learner.train(records, run)

        watched = self.first == 0 and self.world == "retrained"
        method = self.trainer.method if self.trainer else None
        tracker = CostTracker(setup, self.runs(setup, self.world), watched, self.first, method)
        return tracker.complete(train, setup.layout), tracker.measurements()

    def _records(self, setup: Setup, index: int) -> Records:
        if self.world == "coins":
            request = setup.pool.request(self.first + index)
            return request.retain + request.forget
        return setup.train if self.world == "original" else setup.request.retain

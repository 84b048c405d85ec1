"""Sharded, isolated, sliced and aggregated training (Bourtoule et al., IEEE S&P 2021)."""

import hashlib
import math
from collections import OrderedDict
from copy import deepcopy
from itertools import accumulate
from typing import Any, Self

import numpy as np
import torch
from pydantic import Field, PositiveInt
from torch import Tensor, nn

from unlearners.guarantee import Guarantee
from unlearners.learners.base import BaseLearner
from unlearners.methods.base.method import settled
from unlearners.methods.base.own_training import PUBLIC, OwnTraining, WithAuxiliaryState
from unlearners.methods.base.search_space import SearchSpace, logarithmic
from unlearners.records import Records, Request
from unlearners.run import Run
from unlearners.training.batches import Batches
from unlearners.training.lockstep import together
from unlearners.training.phase import Phase
from unlearners.training.schedule import cosine
from unlearners.training.weights import flatten, unflatten

_DIGEST_BYTES = 32


class Ensemble(nn.ModuleList):
    """The logarithm of the members' mean probabilities."""

    def forward(self, inputs: Tensor) -> Tensor:
        votes = torch.stack([member(inputs).log_softmax(1) for member in self])
        return votes.logsumexp(0) - math.log(len(self))


class Average(nn.ModuleList):
    def forward(self, inputs: Tensor) -> Tensor:
        return torch.stack([member(inputs) for member in self]).mean(0)


class SISA(OwnTraining):
    """Each checkpoint is stored with a digest of the rows that it has seen.

    Unlearning keeps those whose rows are all retained and trains the others again, so it never
    reads the forgotten records. An empty request changes nothing.
    """

    description = "Trains a model on each shard of the data, and retrains the shards affected."

    shards: int = Field(5, ge=1, le=1000)
    slices: int = Field(3, ge=1, le=100)
    steps: PositiveInt | None = None
    """Stage r of a shard takes r times as many. By default, all cost the learner's epochs."""

    @property
    def training(self) -> dict[str, Any]:
        return {"method": "sisa"} | self.model_dump(include={"shards", "slices", "steps"})

    def search_space(self, learner: BaseLearner) -> SearchSpace:
        return {"shards": logarithmic(2, 16), "slices": logarithmic(1, 8)}

    def calibrated(
        self, learner: BaseLearner, request: Request, epsilon: float, delta: float
    ) -> Self:
        batches = learner.epochs * request.total / (self.shards * learner.batch_size)
        steps = math.ceil(2 * batches / (self.slices * (self.slices + 1)))
        return self.filled(steps=steps)

    def guarantee(self, learner: BaseLearner, request: Request) -> Guarantee | None:
        if self.request_errors(learner, request):
            return None
        assumptions = (
            PUBLIC,
            "The reference is sharded training on the retained records, not the learner's own.",
            "The model before unlearning, with its checkpoints, is not released.",
            "Who asks does not depend on any released model; otherwise it is not exact.",
        )
        accountant = "exact: every checkpoint that saw a forgotten row is trained again"
        return Guarantee(0.0, 0.0, "empty_request", accountant, None, assumptions)

    def build(self, learner: BaseLearner, request: Request, rng: np.random.Generator) -> nn.Module:
        joined = Ensemble if "classes" in request.retain.task.capabilities else Average
        members = joined(learner.build_network(request.retain, rng) for _ in range(self.shards))
        layers = OrderedDict(
            scaler=self.scaler(request), network=members, **self.output_layers(request)
        )
        starts = torch.stack([flatten(member.state_dict()) for member in members])
        return self.with_state(
            nn.Sequential(layers).to(request.retain.device),
            learner,
            key=torch.as_tensor(rng.integers(2**63, size=2)),
            checkpoints=starts[:, None].repeat(1, self.slices + 1, 1),
            digests=torch.zeros(self.shards, self.slices, _DIGEST_BYTES, dtype=torch.uint8),
        )

    async def train(
        self, learner: BaseLearner, records: Records, request: Request, run: Run
    ) -> nn.Module:
        model = self.checked_state(self.build(learner, request, run.rng), learner)
        await self._update(model, records, learner, run)
        return model

    async def apply(
        self, model: nn.Module, request: Request, learner: BaseLearner, run: Run
    ) -> nn.Module:
        trained = self.checked_state(model, learner)
        await self._update(trained, request.retain, learner, run)
        return trained.model

    def stages(self, model: WithAuxiliaryState, records: Records, shard: int) -> list[Records]:
        """The rows of each stage. A row's place is drawn apart from every other row's."""
        rng = np.random.default_rng(model.get_buffer("key").tolist())
        places = rng.integers(self.shards * self.slices, size=len(records.all_labels))
        shards, slices = np.divmod(places[records.rows], self.slices)
        return [records[(shards == shard) & (slices <= last)] for last in range(self.slices)]

    async def update_shard(
        self,
        model: WithAuxiliaryState,
        records: Records,
        shard: int,
        learner: BaseLearner,
        run: Run,
    ) -> None:
        member = model.model.get_submodule(f"network.{shard}")
        alone = nn.Sequential(
            *(
                member if name == "network" else deepcopy(layer)
                for name, layer in model.model.named_children()
            )
        )
        checkpoints, digests = (model.get_buffer(n)[shard] for n in ("checkpoints", "digests"))
        stale = False
        stages = zip(self.stages(model, records, shard), self._rates(learner), strict=True)
        for stage, (rows, rates) in enumerate(stages):
            digest = _digest(rows)
            stale = stale or not torch.equal(digest, digests[stage])
            if not stale:
                continue
            member.load_state_dict(unflatten(checkpoints[stage], member.state_dict()))
            if rows:
                await _fit(alone, rows, rates, learner, run)
            checkpoints[stage + 1], digests[stage] = flatten(member.state_dict()), digest

    async def _update(
        self, model: WithAuxiliaryState, records: Records, learner: BaseLearner, run: Run
    ) -> None:
        # A stream each, so that no shard's draws depend on whether another was retrained.
        runs = [Run(rng) for rng in run.rng.spawn(self.shards)]
        await together(
            self.update_shard(model, records, shard, learner, own) for shard, own in enumerate(runs)
        )

    def _rates(self, learner: BaseLearner) -> list[tuple[float, ...]]:
        """One cosine over all stages."""
        lengths = [stage * settled(self.steps) for stage in range(1, self.slices + 1)]
        rates = cosine(learner.learning_rate, sum(lengths))
        ends = accumulate(lengths)
        return [rates[end - length : end] for length, end in zip(lengths, ends, strict=True)]


async def _fit(
    model: nn.Module, records: Records, rates: tuple[float, ...], learner: BaseLearner, run: Run
) -> None:
    batches = Batches(records, 1, learner.batch_size, learner.augment, run.seed(), len(rates))
    optimiser = learner.momentum, learner.weight_decay, learner.precision
    start = model.state_dict()
    phase = Phase(model, start, batches, rates, *optimiser, optimiser=learner.optimiser)
    model.load_state_dict(await phase)


def _digest(records: Records) -> Tensor:
    digest = hashlib.sha256(records.labels.tobytes())
    for inputs, _ in records.chunks():
        digest.update(inputs.cpu().numpy().tobytes())
    return torch.tensor(list(digest.digest()), dtype=torch.uint8, device=records.device)

"""Private training (Abadi et al. 2016) as unlearning by doing nothing (Huang and Canonne 2023).

Opacus takes over a second to import, so it is imported where it is used.
"""

import math
from collections import OrderedDict
from importlib import import_module
from typing import Any, Self

import numpy as np
from pydantic import Field, PositiveFloat, PositiveInt
from torch import Tensor, nn

from unlearners.accounting.gaussian import gaussian_epsilon
from unlearners.accounting.renyi import sampled_epsilon
from unlearners.gradients import flat_parameters, set_parameters
from unlearners.learners.base import BaseLearner
from unlearners.methods.base.method import settled
from unlearners.methods.base.noisy import Budgeted
from unlearners.methods.base.own_training import PUBLIC
from unlearners.methods.base.search_space import SearchSpace, logarithmic
from unlearners.records import Records, Request
from unlearners.run import Run

_WEIGHT_NOISE = 0.15
"""The deviation that all steps' noise gives a weight: about that of its initial value."""
_LONGEST_STEP = 4.0


class DPSGD(Budgeted):
    """Every request, the empty one too, leaves the model as it is.

    `noise` is the noise multiplier. BatchNorm, which mixes records, becomes GroupNorm.
    """

    description = "Trains with differential privacy, so that unlearning has nothing to do."
    budget_adds_up = False
    assumptions = (
        PUBLIC,
        "The reference is trained with the same sampling rate, steps, noise and divisor.",
    )

    sampling_rate: float = Field(1.0, gt=0, le=1)
    """Each row's chance to be in a batch."""
    steps: PositiveInt | None = None
    """By default, as many as make the learner's epochs."""
    max_grad_norm: PositiveFloat = 1.0
    divisor: PositiveFloat | None = None
    """Of the noisy sum of gradients; by default the expected batch of the original training."""
    learning_rate: PositiveFloat | None = None
    """By default, the rate at which all the noise adds up to a small change of each weight."""

    @property
    def accountant(self) -> str:
        if self.sampling_rate == 1:
            return "exact Gaussian curve for full batches, over all rows of the request"
        return "Opacus's Rényi bound with group privacy, or the full-batch curve if that is lower"

    @property
    def training(self) -> dict[str, Any]:
        idle = {"reference", "epsilon", "delta", "largest_request"}
        return {"method": "dp_sgd"} | self.model_dump(exclude=idle)

    def validation_errors(
        self, learner: BaseLearner, model: nn.Module, request: Request
    ) -> list[str]:
        errors = super().validation_errors(learner, model, request)
        if errors or "stackable" in learner.capabilities or not request.validation:
            return errors
        from unlearners.methods.dp_sgd.clipping import clips_rightly

        if clips_rightly(
            self.build(learner, request, np.random.default_rng(0)), request.validation
        ):
            return []
        return [
            "clipping would not bound one record's gradient in this network; its layers must be "
            "known to Opacus, run once, share no parameter, and neither mix nor store records"
        ]

    def search_space(self, learner: BaseLearner) -> SearchSpace:
        return {
            "steps": logarithmic(1, 2 * learner.epochs),
            "max_grad_norm": logarithmic(0.1, 10.0),
            "learning_rate": logarithmic(0.01, 10.0),
        }

    def aimed(self, learner: BaseLearner, request: Request) -> Self:
        rate, method = self.sampling_rate, super().aimed(learner, request)
        return method.filled(steps=math.ceil(learner.epochs / rate), divisor=rate * request.total)

    def calibrated(
        self, learner: BaseLearner, request: Request, epsilon: float, delta: float
    ) -> Self:
        method = super().calibrated(learner, request, epsilon, delta)
        walk = settled(method.noise) * math.sqrt(settled(method.steps)) / settled(method.divisor)
        step = min(_LONGEST_STEP, _WEIGHT_NOISE / walk)
        return method.filled(learning_rate=step / self.max_grad_norm)

    def spent(self, noise: float, rows: int, total: int) -> float:
        steps, delta = settled(self.steps), settled(self.delta)
        full = gaussian_epsilon(rows * math.sqrt(steps) / noise, delta)
        if self.sampling_rate == 1:
            return full
        return min(full, sampled_epsilon(self.sampling_rate, noise, steps, rows, delta))

    def build(self, learner: BaseLearner, request: Request, rng: np.random.Generator) -> nn.Module:
        from opacus.validators import ModuleValidator

        network = learner.build_network(request.retain, rng)
        for name, layer in list(network.named_modules()):
            if fix := ModuleValidator.FIXERS.get(type(layer)):
                network.set_submodule(name, _without_statistics(fix(layer)))
        layers = OrderedDict(
            scaler=self.scaler(request), network=network, **self.output_layers(request)
        )
        return self.with_state(nn.Sequential(layers).to(request.retain.device), learner)

    async def train(
        self, learner: BaseLearner, records: Records, request: Request, run: Run
    ) -> nn.Module:
        model = self.build(learner, request, run.rng)
        weights, deviation = flat_parameters(model), settled(self.noise) * self.max_grad_norm
        for _ in range(settled(self.steps)):
            batch = records[run.rng.random(len(records)) < self.sampling_rate]
            total = self.summed_gradient(model, batch) + deviation * run.noise_like(weights)
            weights = weights - settled(self.learning_rate) / settled(self.divisor) * total
            set_parameters(model, weights)
        return model

    def warm_up(self, learner: BaseLearner) -> None:
        import_module("unlearners.methods.dp_sgd.clipping")

    def summed_gradient(self, model: nn.Module, batch: Records) -> Tensor:
        from unlearners.methods.dp_sgd.clipping import clipped_sum

        return clipped_sum(model, batch, self.max_grad_norm)

    async def apply(
        self, model: nn.Module, request: Request, learner: BaseLearner, run: Run
    ) -> nn.Module:
        return self.checked_state(model, learner).model


def _without_statistics(layer: nn.Module) -> nn.Module:
    """Opacus only clears InstanceNorm's flag, and torch updates any statistics that it finds."""
    for name, _ in list(layer.named_buffers(recurse=False)):
        layer.register_buffer(name, None)
    return layer

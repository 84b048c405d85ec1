"""Noisy fine-tuning with gradient clipping (Koloskova et al. 2025)."""

import math
from typing import Self

import numpy as np
from pydantic import Field, NonNegativeFloat, PositiveFloat, PositiveInt, model_validator
from torch import Tensor, nn

from unlearners.accounting.renyi import concentrated_epsilon
from unlearners.gradients import flat_parameters, loss_gradient, set_parameters
from unlearners.learners.base import BaseLearner
from unlearners.methods.base.fine_tuning import FineTuning
from unlearners.methods.base.method import settled
from unlearners.methods.base.noisy import Noisy
from unlearners.methods.base.search_space import SearchSpace, logarithmic
from unlearners.records import Records, Request
from unlearners.run import Run, torch_seeded

_MOST_STEPS = 10**6


class NoisyFinetune(Noisy, FineTuning):
    """It never reads the forgotten records, so an empty request is treated as any other.

    `noise` is the deviation that each step adds to each weight.
    """

    description = "Clips the weights, takes noisy steps on the retained data, then fine-tunes."
    default_share = 1 / 3
    budget_adds_up = False
    assumptions = (
        "Only the clipped parameters come from the old model; the scaler and BatchNorm's "
        "statistics are made anew from the retained records.",
        "The old model and the steps on the way are not released. The network's shape is public.",
    )

    model_norm: PositiveFloat = 1.0
    """The old model's parameters are clipped to it."""
    gradient_norm: PositiveFloat = 1.0
    """A batch's mean gradient is clipped to it."""
    step_size: PositiveFloat = 1e-3
    regularisation: NonNegativeFloat = 50.0
    batch_size: int = Field(128, ge=2)
    steps: PositiveInt | None = Field(None, le=_MOST_STEPS)
    """Noisy ones. By default, about as many as need the least noise."""

    @model_validator(mode="after")
    def _contracts(self) -> Self:
        if (product := self.step_size * self.regularisation) >= 1:
            raise ValueError(f"step_size × regularisation is {product:g}; keep it below 1")
        return self

    @property
    def accountant(self) -> str:
        return "Rényi divergence of the last iterate, by shift reduction"

    def validation_errors(
        self, learner: BaseLearner, model: nn.Module, request: Request
    ) -> list[str]:
        errors = super().validation_errors(learner, model, request)
        own = learner.build_network(request.retain, np.random.default_rng(0))
        if [p.shape for p in model.parameters()] != [p.shape for p in own.parameters()]:
            errors.append(
                f'the model is not the learner\'s "{learner.network}", which it rebuilds so that '
                "no stored statistic survives; give the learner that trained the model"
            )
        return errors

    def search_space(self, learner: BaseLearner) -> SearchSpace:
        return super().search_space(learner) | {"gradient_norm": logarithmic(0.1, 10.0)}

    def aimed(self, learner: BaseLearner, request: Request) -> Self:
        steps = self.model_norm / (self.step_size * self.gradient_norm)
        if (reach := 2 * self.regularisation * self.model_norm / self.gradient_norm) > 1:
            steps = min(steps, math.log(reach) / (self.step_size * self.regularisation))
        return self.filled(steps=math.ceil(min(steps, _MOST_STEPS)))

    def spent(self, noise: float, rows: int, total: int) -> float:
        decays = (1 - self.step_size * self.regularisation) ** np.arange(settled(self.steps) + 1)
        drift = self.step_size * self.gradient_norm * decays[:-1].sum()
        shift, variance = 2 * (self.model_norm * decays[-1] + drift), np.sum(decays[:-1] ** 2)
        return concentrated_epsilon((shift / noise) ** 2 / (2 * variance), settled(self.delta))

    async def apply(
        self, model: nn.Module, request: Request, learner: BaseLearner, run: Run
    ) -> nn.Module:
        with torch_seeded(run.rng.spawn(1)[0], request.retain.device):  # For dropout.
            weights = self._noisy_steps(flat_parameters(model), request.retain, learner, run)
        model = learner.build(request.retain, run.rng).eval()
        set_parameters(model, weights)
        run.show("noised", model)
        await self.fine_tune(model, request, learner, run)
        return model

    def _noisy_steps(
        self, start: Tensor, retain: Records, learner: BaseLearner, run: Run
    ) -> Tensor:
        # Its BatchNorm statistics will remember the early steps, which the proof does not cover.
        scratch = learner.build(retain, run.rng).train()
        weights, size = _clipped(start, self.model_norm), min(self.batch_size, len(retain))
        for _ in range(settled(self.steps)):
            set_parameters(scratch, weights)
            batch = retain[run.rng.choice(len(retain), size, replace=False)]
            gradient = _clipped(loss_gradient(scratch, batch), self.gradient_norm)
            weights = weights - self.step_size * (gradient + self.regularisation * weights)
            weights += settled(self.noise) * run.noise_like(weights)
        return weights


def _clipped(vector: Tensor, norm: float) -> Tensor:
    """Within the norm whatever it holds: a NaN that came through would tell of the old model."""
    vector = vector.nan_to_num(0.0, 0.0, 0.0).double()
    factor: Tensor = norm / vector.norm().clamp(min=norm)
    return factor * vector

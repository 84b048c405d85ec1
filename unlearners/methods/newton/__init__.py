"""A Newton step and Gaussian noise (Sekhari, Acharya, Kamath and Suresh, NeurIPS 2021)."""

import math
from collections import OrderedDict
from typing import Any, Literal, Self

import numpy as np
import torch
from pydantic import Field
from torch import Tensor, nn
from torch.nn.functional import normalize, pad

from unlearners.accounting.gaussian import gaussian_delta, gaussian_epsilon
from unlearners.accounting.search import least
from unlearners.gradients import flat_parameters, set_parameters
from unlearners.learners.base import BaseLearner
from unlearners.methods.base.method import settled
from unlearners.methods.base.noisy import Budgeted
from unlearners.methods.base.own_training import PUBLIC
from unlearners.methods.base.search_space import SearchSpace, logarithmic
from unlearners.methods.newton.objective import Objective, residual_bound, sensitivity
from unlearners.records import Records, Request
from unlearners.run import Run, torch_seeded

_INTERCEPT = 0.1
_LEAST_REGULARISATION = 1e-4
_NOISE_SHARE = 0.01
"""Of 1 / (λ × classes), which is about the size of a class's weights under a strong penalty."""


class UnitFeatures(nn.Module):
    """The direction of each input and a constant for the intercept: together of norm at most 1."""

    def forward(self, inputs: Tensor) -> Tensor:
        directions = math.sqrt(1 - _INTERCEPT**2) * normalize(inputs.flatten(1))
        return pad(directions, (0, 1), value=_INTERCEPT)


class Newton(Budgeted):
    """For logistic regression with any number of classes, which it trains to the optimum.

    An empty request gets the same noise. `noise` is the deviation added to each weight.
    """

    description = "Takes one Newton step towards the retrained weights, and adds noise."
    needs = frozenset({"gradients", "classes"})
    assumptions = (
        PUBLIC,
        "The model before unlearning has no noise, and is not released.",
        "It covers one released model; a further request starts again from the trained model, "
        "with all rows requested so far.",
    )

    regularisation: float | None = Field(None, ge=_LEAST_REGULARISATION)
    """λ. By default, the least at which the noise is small beside the weights."""
    network: Literal["logistic"] | None = None
    """Set it to train logistic regression although the learner has another network."""

    @property
    def accountant(self) -> str:
        return "exact Gaussian curve, at the worst error of one Newton step"

    @property
    def training(self) -> dict[str, Any]:
        return {"method": "newton", "regularisation": self.regularisation}

    def request_errors(self, learner: BaseLearner, request: Request) -> list[str]:
        errors = super().request_errors(learner, request)
        if (self.network or learner.network) != "logistic":
            errors.append(
                f'its proof needs a convex loss, which "{learner.network}" has not; set '
                'network = "logistic" for the learner, or for this method alone'
            )
        return errors

    def search_space(self, learner: BaseLearner) -> SearchSpace:
        return {"regularisation": logarithmic(1e-3, 100.0)}

    def aimed(self, learner: BaseLearner, request: Request) -> Self:
        method = super().aimed(learner, request)
        epsilon, delta = settled(self.epsilon), settled(self.delta)
        multiplier = least(lambda noise: gaussian_delta(epsilon, 1 / noise) <= delta)
        share, allowed = method.covered() / request.total, _NOISE_SHARE / request.retain.classes
        penalty = least(lambda each: multiplier * sensitivity(share, each) <= allowed / each)
        return method.filled(regularisation=max(penalty, _LEAST_REGULARISATION))

    def spent(self, noise: float, rows: int, total: int) -> float:
        distance = sensitivity(rows / total, settled(self.regularisation))
        return gaussian_epsilon(distance / noise, settled(self.delta))

    def build(self, learner: BaseLearner, request: Request, rng: np.random.Generator) -> nn.Module:
        records = request.retain
        with torch_seeded(rng, records.device):
            network = nn.Linear(math.prod(records.shape) + 1, records.classes, bias=False)
        layers = OrderedDict(scaler=self.scaler(request), features=UnitFeatures(), network=network)
        model = nn.Sequential(layers).to(records.device)
        return self.with_state(model, learner, minimiser=flat_parameters(model).double())

    async def train(
        self, learner: BaseLearner, records: Records, request: Request, run: Run
    ) -> nn.Module:
        model = self.checked_state(self.build(learner, request, run.rng), learner)
        minimiser = torch.as_tensor(self.objective(model.model, records).minimiser())
        model.get_buffer("minimiser").copy_(minimiser)
        set_parameters(model, minimiser)
        return model

    async def apply(
        self, model: nn.Module, request: Request, learner: BaseLearner, run: Run
    ) -> nn.Module:
        trained = self.checked_state(model, learner)
        objective = self.objective(trained.model, request.retain)
        weights = trained.get_buffer("minimiser").cpu().numpy()
        if np.isfinite(weights).all():
            weights = objective.newton_step(weights)
        allowed = residual_bound(len(request.forget) / request.total, objective.regularisation)
        if objective.residual(weights) > allowed:
            raise ValueError(
                "the Newton step ended further from retraining than the proof allows, so the model "
                "was not trained on these retained and forgotten rows; give the rows that it was"
            )
        exact = torch.as_tensor(weights)
        set_parameters(trained, exact + settled(self.noise) * run.noise_like(exact))
        return trained.model

    def objective(self, model: nn.Module, records: Records) -> Objective:
        scaler, unit = model.get_submodule("scaler"), model.get_submodule("features")
        features = torch.cat([unit(scaler(inputs).double()) for inputs, _ in records.chunks()])
        penalty = settled(self.regularisation)
        return Objective(features.cpu().numpy(), records.labels, records.classes, penalty)

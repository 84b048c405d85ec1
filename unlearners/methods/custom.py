"""A user's own unlearner, in the form of the NeurIPS 2023 starting kit."""

from collections.abc import Callable
from copy import deepcopy
from typing import Any, Self

from pydantic import Field, JsonValue, NonNegativeFloat, PositiveInt, model_validator
from torch import nn

from unlearners.guarantee import Guarantee, Reference
from unlearners.learners.base import BaseLearner
from unlearners.learners.own_network import load_optimisers
from unlearners.learners.seeding import globally_seeded
from unlearners.methods.base.method import Method
from unlearners.networks.batch_norm import allow_single_rows
from unlearners.networks.masks import apply_masks, masked_weights
from unlearners.records import Request
from unlearners.run import Run


class Custom(Method):
    """Calls `function(net, retain_loader, forget_loader, validation_loader, **arguments)`.

    The function may return a model, or change `net` in place and return nothing.
    """

    description = "The user's own function."
    stackable = False
    needs = frozenset()

    function: Callable[..., object] = Field(exclude=True)
    arguments: dict[str, JsonValue] = Field(default_factory=dict)
    reference: Reference = "retraining"
    """Such code often breaks on an empty request, so by default it never gets one."""
    batch_size: PositiveInt | None = None
    """Of its loaders; the learner's by default."""
    epsilon: NonNegativeFloat | None = None
    """The ε that its author claims against `reference`, for an audit to test."""
    delta: float | None = Field(None, ge=0, lt=1)
    """The δ of that claim; the audit's by default."""

    @model_validator(mode="after")
    def _claim_is_whole(self) -> Self:
        if self.delta is not None and self.epsilon is None:
            raise ValueError("delta is set without epsilon; declare both, or neither")
        return self

    def with_settings(self, values: dict[str, Any]) -> Self:
        """Those that are not ours go to the function."""
        ours = set(Custom.model_fields) - {"function", "arguments"}
        arguments = self.arguments | {name: values[name] for name in values if name not in ours}
        own = {name: values[name] for name in values if name in ours}
        return super().with_settings(own | {"arguments": arguments})

    def calibrated(
        self, learner: BaseLearner, request: Request, epsilon: float, delta: float
    ) -> Self:
        return self if self.epsilon is None else self.filled(delta=delta)

    def guarantee(self, learner: BaseLearner, request: Request) -> Guarantee | None:
        if self.epsilon is None or self.delta is None:
            return None
        accountant = "declared by the method's author"
        return Guarantee(self.epsilon, self.delta, self.reference, accountant, declared=True)

    def warm_up(self, learner: BaseLearner) -> None:
        if "gradients" in learner.capabilities:
            load_optimisers()

    async def apply(
        self, model: nn.Module, request: Request, learner: BaseLearner, run: Run
    ) -> nn.Module:
        parts = request.retain, request.forget, request.validation or request.forget[:0]
        size = self.batch_size or learner.batch_size
        given_model = learner.unwrap(model)
        masked = masked_weights(given_model)
        with globally_seeded(run.rng, request.retain.device), allow_single_rows(model):
            given = map(learner.make_loader, parts, [size] * 3, (True, True, False))
            returned = self.function(given_model, *given, **deepcopy(self.arguments))
        apply_masks(given_model if returned is None else returned, but=masked)
        return learner.wrap(returned, model)

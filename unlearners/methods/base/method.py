"""What every unlearning method provides."""

from abc import abstractmethod
from typing import Any, ClassVar, Self, TypeVar

import numpy as np
from torch import nn

from unlearners.guarantee import Guarantee, Reference
from unlearners.learners.base import BaseLearner
from unlearners.methods.base.search_space import SearchSpace
from unlearners.networks.layers import refit_scalers
from unlearners.records import Records, Request
from unlearners.run import Run
from unlearners.settings import Settings

T = TypeVar("T")

_LACKING = {
    "gradients": "it needs a network, and the learner is an estimator; use retrain or your own",
    "classes": "it needs classes, and this task has none; use retrain, finetune or neggrad_plus",
}


def settled(setting: T | None) -> T:
    if setting is None:
        raise ValueError("the method has open settings; use what its `calibrated` returns")
    return setting


class Method(Settings):
    """A method's fields are its settings.

    Ask for its `refusals`, have it `calibrated` once, and use the result in both worlds.
    """

    description: ClassVar[str]
    stackable: ClassVar[bool] = True
    """Whether the models that it returns can be trained together, as the learner's can."""
    needs: ClassVar[frozenset[str]] = frozenset({"gradients"})
    """Of the task's and the learner's capabilities."""
    reads_model: ClassVar[bool] = True
    refits_scaler: ClassVar[bool] = True
    budget_adds_up: ClassVar[bool] = True
    """Whether each model that it releases from one training spends its ε anew."""

    reference: Reference = "empty_request"
    """Whether it is judged against retrained models that it has processed with an empty request,
    as in the definition of unlearning, or against plain retraining."""

    def refusals(self, learner: BaseLearner, model: nn.Module, request: Request) -> list[str]:
        """The needs that are not met or, if all are, its `validation_errors`."""
        lacking = sorted(self.needs - learner.capabilities - request.retain.task.capabilities)
        errors = [_LACKING.get(each, f"it needs {each}; use retrain") for each in lacking]
        return errors or self.validation_errors(learner, model, request)

    def validation_errors(
        self, learner: BaseLearner, model: nn.Module, request: Request
    ) -> list[str]:
        """Why it cannot serve this request on such a model, each with a remedy."""
        return []

    def calibrated(
        self, learner: BaseLearner, request: Request, epsilon: float, delta: float
    ) -> Self:
        """With every open setting filled in that must be the same in both worlds.

        Settings that are set stay. Raises `ValueError` for a tolerance that it cannot aim at.
        """
        return self

    def search_space(self, learner: BaseLearner) -> SearchSpace:
        """What tuning may change. Nothing that a proof's target or the reference depends on."""
        return {}

    def with_settings(self, values: dict[str, Any]) -> Self:
        """Raises `ValidationError` for values that it does not take."""
        given = {name: getattr(self, name) for name in self.model_fields_set}
        return self.model_validate(given | values)

    def filled(self, **values: Any) -> Self:
        """With these values in those settings that are still open."""
        changes = {name: value for name, value in values.items() if getattr(self, name) is None}
        return self.model_copy(update=changes)

    def guarantee(self, learner: BaseLearner, request: Request) -> Guarantee | None:
        """What these settings prove for this request. It may be weaker than the tolerance."""
        return None

    def capacity(
        self, learner: BaseLearner, request: Request, epsilon: float, delta: float
    ) -> list[tuple[int, Self]]:
        """For growing numbers of rows, this method calibrated to cover them in `request.retain`.

        Ask before calibrating, so that each can choose its own open settings.
        """
        return []

    def successive(self, learner: BaseLearner, request: Request) -> list[Guarantee]:
        """What is left of the guarantee after one, two and more requests as large as this."""
        return []

    def warm_up(self, learner: BaseLearner) -> None:
        """Load what its first use in a process would, which is no part of its cost."""

    @property
    def training(self) -> dict[str, Any] | None:
        """The settings that decide its own `train`; None where it takes the learner's models."""
        return None

    def build(self, learner: BaseLearner, request: Request, rng: np.random.Generator) -> nn.Module:
        """An untrained model into which the state of a trained one, of either world, loads."""
        return learner.build(request.retain, rng)

    async def train(
        self, learner: BaseLearner, records: Records, request: Request, run: Run
    ) -> nn.Module:
        """A model of `records`. Of the request, only the validation records may be read."""
        return await learner.train(records, run)

    async def unlearn(
        self, model: nn.Module, request: Request, learner: BaseLearner, run: Run
    ) -> nn.Module:
        """The unlearned model. `model` is the method's own, to change or to discard.

        Our scaler holds the mean of the rows that it was fitted on, which no training changes. So
        it is fitted again on the retained rows before the method goes to work.
        """
        if self.reads_model and self.refits_scaler:
            refit_scalers(model, request.retain)
        return await self.apply(model, request, learner, run)

    @abstractmethod
    async def apply(
        self, model: nn.Module, request: Request, learner: BaseLearner, run: Run
    ) -> nn.Module:
        """The method's own work. Callers use `unlearn`."""


class Central(Method):
    """A method that needs the records in one place."""

    def validation_errors(
        self, learner: BaseLearner, model: nn.Module, request: Request
    ) -> list[str]:
        return super().validation_errors(learner, model, request) + self.request_errors(
            learner, request
        )

    def request_errors(self, learner: BaseLearner, request: Request) -> list[str]:
        """The errors that hold whatever the model."""
        pooled = (
            "it needs the records in one place, and a federation keeps them with its clients; "
            "use finetune, fisher, pruning or retrain, or train centrally"
        )
        return [pooled] if "federation" in learner.capabilities else []

"""The fine-tuning on retained data with which several methods end."""

from functools import partial
from math import ceil
from typing import ClassVar

import numpy as np
from pydantic import Field, NonNegativeInt, PositiveFloat
from torch import nn

from unlearners.inference import balanced_accuracy, correct, logits
from unlearners.learners.base import BaseLearner
from unlearners.methods.base.method import Method
from unlearners.methods.base.search_space import SearchSpace, lengths, logarithmic
from unlearners.records import Records, Request
from unlearners.run import Run
from unlearners.training.weights import Weights


class FineTuning(Method):
    """Continues the learner's own training, central or federated, on a new cosine schedule."""

    default_share: ClassVar[float]
    """Of the learner's schedule."""

    epochs: NonNegativeInt | None = None
    """For a central learner."""
    rounds: NonNegativeInt | None = None
    """For a federated learner."""
    learning_rate: PositiveFloat | None = None
    """The learner's by default."""
    target_accuracy: float | None = Field(None, gt=0, le=1)
    """Stop once the retained classes of the validation records reach this balanced accuracy."""

    def search_space(self, learner: BaseLearner) -> SearchSpace:
        rate = learner.learning_rate
        return {
            learner.unit: lengths(learner, least=int(self.default_share > 0)),
            "learning_rate": logarithmic(rate / 2, 16 * rate),
        }

    def validation_errors(
        self, learner: BaseLearner, model: nn.Module, request: Request
    ) -> list[str]:
        other = "epochs" if learner.federated else "rounds"
        errors = []
        if getattr(self, other) is not None:
            errors.append(f"{other} is set, but the learner trains in {learner.unit}; set that")
        if self.target_accuracy and "classes" not in request.retain.task.capabilities:
            errors.append(f"target_accuracy needs classes; remove it, and set {learner.unit}")
        elif self.target_accuracy and not _validation(request):
            errors.append("target_accuracy needs validation records of the retained classes")
        return errors

    async def fine_tune(
        self,
        model: nn.Module,
        request: Request,
        learner: BaseLearner,
        run: Run,
        frozen: Weights | None = None,
    ) -> None:
        length = getattr(self, learner.unit)
        if length is None:
            length = ceil(self.default_share * learner.length)
        if not length:
            return
        target, validation = self.target_accuracy, _validation(request)
        goal = partial(_reaches, target, validation) if target and validation else None
        schedule = learner.rescheduled(length, self.learning_rate or learner.learning_rate)
        await schedule.continue_training(model, request.retain, run, frozen, goal)


def _validation(request: Request) -> Records | None:
    records = request.validation
    return records and records[np.isin(records.labels, request.retain.labels)]


def _reaches(target: float, records: Records, model: nn.Module) -> bool:
    right = correct(logits(model, records), records.labels)
    return balanced_accuracy(right, records.labels) >= target

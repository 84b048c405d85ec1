"""Gradient ascent on the forgotten records."""

from dataclasses import dataclass

from pydantic import PositiveFloat, PositiveInt
from torch import Tensor, nn

from unlearners.learners.base import BaseLearner
from unlearners.methods.base.descent import Descent, Pass
from unlearners.methods.base.search_space import SearchSpace, logarithmic
from unlearners.records import Request
from unlearners.run import Run
from unlearners.tasks.base import RecordLoss


class GradientAscent(Descent):
    """An empty request leaves the model as it is."""

    description = "Raises the loss on the forgotten records."

    epochs: PositiveInt = 5
    learning_rate: PositiveFloat = 1e-4

    def search_space(self, learner: BaseLearner) -> SearchSpace:
        return {"epochs": logarithmic(1, 30), "learning_rate": logarithmic(1e-4, 1.0)}

    async def apply(
        self, model: nn.Module, request: Request, learner: BaseLearner, run: Run
    ) -> nn.Module:
        batches = self.batches(request.forget, learner, run, self.epochs)
        return await self.descend(
            model, [Pass(batches, _Negated(request.retain.task.loss(model)))], learner
        )


@dataclass(frozen=True)
class _Negated:
    loss: RecordLoss

    def __call__(self, outputs: Tensor, labels: Tensor) -> Tensor:
        return -self.loss(outputs, labels)

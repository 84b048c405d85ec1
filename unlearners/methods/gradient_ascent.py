"""Gradient ascent on the forgotten records."""

from pydantic import PositiveFloat, PositiveInt
from torch import Tensor, nn

from unlearners.learners.base import Learner
from unlearners.methods.base.descent import Descent, Pass
from unlearners.records import Request
from unlearners.run import Run
from unlearners.training.phase import cross_entropy


class GradientAscent(Descent):
    """An empty request leaves the model as it is."""

    description = "Raises the loss on the forgotten records."

    epochs: PositiveInt = 5
    learning_rate: PositiveFloat = 1e-4

    async def apply(
        self, model: nn.Module, request: Request, learner: Learner, run: Run
    ) -> nn.Module:
        batches = self.batches(request.forget, learner, run, self.epochs)
        return await self.descend(model, [Pass(batches, _negated)], learner)


def _negated(logits: Tensor, labels: Tensor) -> Tensor:
    return -cross_entropy(logits, labels)

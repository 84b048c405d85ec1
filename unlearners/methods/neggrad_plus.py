"""NegGrad+ (Kurmanji, Triantafillou, Hayes and Triantafillou, NeurIPS 2023)."""

from dataclasses import dataclass, replace

from pydantic import Field, NonNegativeFloat
from torch import Tensor, nn

from unlearners.learners.base import BaseLearner
from unlearners.methods.base.descent import Descent, Pass
from unlearners.methods.base.search_space import SearchSpace, logarithmic
from unlearners.records import Request
from unlearners.run import Run
from unlearners.tasks.base import RecordLoss


class NegGradPlus(Descent):
    """Each step pairs a retained batch with a forgotten one. An empty request has no second."""

    description = "Lowers the loss on retained records while it raises that on forgotten ones."

    beta: float = Field(0.95, gt=0, le=1)
    """The weight of the retained loss; the forgotten loss has the rest."""
    momentum: float = Field(0.0, ge=0, lt=1)
    weight_decay: NonNegativeFloat = 0.0
    batch_size: int = Field(128, ge=2)

    def search_space(self, learner: BaseLearner) -> SearchSpace:
        return super().search_space(learner) | {
            "learning_rate": logarithmic(0.01, 5.0),
            "beta": [0.8, 0.9, 0.95, 0.99, 0.999],
        }

    async def apply(
        self, model: nn.Module, request: Request, learner: BaseLearner, run: Run
    ) -> nn.Module:
        batches = self.batches(request.retain, learner, run, self.epochs)
        if request.forget:
            forget = replace(self.batches(request.forget, learner, run), fixed_steps=batches.steps)
            batches = replace(batches, paired=forget)
        loss = _Difference(request.retain.task.loss(model), self.beta, batches.size)
        return await self.descend(model, [Pass(batches, loss)], learner)


@dataclass(frozen=True)
class _Difference:
    loss: RecordLoss
    beta: float
    retained: int

    def __call__(self, outputs: Tensor, labels: Tensor) -> Tensor:
        losses = self.loss.each(outputs, labels)
        retain, forget = losses[: self.retained], losses[self.retained :]
        return self.beta * retain.mean() - (1 - self.beta) * forget.sum() / max(1, len(forget))

"""SCRUB (Kurmanji, Triantafillou, Hayes and Triantafillou, NeurIPS 2023)."""

from collections.abc import Iterator
from dataclasses import dataclass

import torch
from pydantic import Field, NonNegativeFloat, NonNegativeInt, PositiveFloat, PositiveInt
from torch import Tensor, nn

from unlearners.inference import logits
from unlearners.learners.base import BaseLearner
from unlearners.methods.base.descent import Descent, Pass
from unlearners.methods.base.search_space import SearchSpace, lengths, logarithmic
from unlearners.records import Records, Request
from unlearners.run import Run
from unlearners.tasks.classification import CrossEntropy
from unlearners.training.batches import Batches


class Scrub(Descent):
    """The teacher is the model as it came. An empty request gets the retained passes alone."""

    description = "Moves away from the original model on forgotten records, towards it on the rest."
    needs = frozenset({"gradients", "classes"})

    epochs: PositiveInt = 3
    forget_epochs: NonNegativeInt = 2
    """This many of the first epochs begin with a pass over the forgotten records."""
    learning_rate: PositiveFloat = 5e-4
    batch_size: int = Field(128, ge=2)
    forget_batch_size: int = Field(32, ge=2)
    alpha: NonNegativeFloat = 0.001
    """On retained records, the weight of the divergence from the teacher."""
    gamma: NonNegativeFloat = 0.99
    """On retained records, the weight of the cross-entropy."""
    temperature: PositiveFloat = 4.0

    def search_space(self, learner: BaseLearner) -> SearchSpace:
        return super().search_space(learner) | {
            "forget_epochs": lengths(learner, least=0),
            "alpha": logarithmic(1e-3, 1.0),
        }

    async def apply(
        self, model: nn.Module, request: Request, learner: BaseLearner, run: Run
    ) -> nn.Module:
        lessons = _lessons(model, request.retain + request.forget)
        return await self.descend(model, self._passes(request, lessons, run), learner)

    def _passes(self, request: Request, lessons: Tensor, run: Run) -> Iterator[Pass]:
        def over(records: Records, size: int, divergence: float, entropy: float) -> Pass:
            # The teacher's answers are for the records as they are, so nothing is augmented.
            batches = Batches(records, 1, size, augment=False, seed=run.seed())
            return Pass(batches, _Distillation(divergence, entropy, self.temperature), lessons)

        for epoch in range(self.epochs):
            if epoch < self.forget_epochs:
                yield over(request.forget, self.forget_batch_size, -1, 0)
            yield over(request.retain, self.batch_size, self.alpha, self.gamma)


def _lessons(teacher: nn.Module, records: Records) -> Tensor:
    """For each row, the teacher's logits and then the label."""
    answers = torch.zeros(len(records.all_labels), records.classes, device=records.device)
    answers[records.rows] = torch.as_tensor(logits(teacher, records), device=records.device)
    return torch.column_stack([answers, records.all_labels])


@dataclass(frozen=True)
class _Distillation:
    divergence_weight: float
    entropy_weight: float
    temperature: float

    def __call__(self, outputs: Tensor, lessons: Tensor) -> Tensor:
        answers, labels = lessons[:, :-1], lessons[:, -1].long()
        teacher, student = ((z / self.temperature).log_softmax(1) for z in (answers, outputs))
        divergence = self.temperature**2 * (teacher.exp() * (teacher - student)).sum(1).mean()
        entropy = CrossEntropy()(outputs, labels)
        return self.divergence_weight * divergence + self.entropy_weight * entropy

"""Training on random labels for the forgotten records."""

from collections.abc import Iterator

import torch
from torch import nn

from unlearners.learners.base import BaseLearner
from unlearners.methods.base.descent import Descent, Pass
from unlearners.records import Request
from unlearners.run import Run


class Relabel(Descent):
    """An empty request gets the passes over the retained records alone."""

    description = "Trains on random labels for the forgotten records, and on the retained ones."
    needs = frozenset({"gradients", "classes"})

    async def apply(
        self, model: nn.Module, request: Request, learner: BaseLearner, run: Run
    ) -> nn.Module:
        return await self.descend(model, self.passes(request, learner, run), learner)

    def passes(self, request: Request, learner: BaseLearner, run: Run) -> Iterator[Pass]:
        forget = request.forget
        for _ in range(self.epochs):
            labels = forget.all_labels.clone()
            drawn = run.rng.integers(forget.classes, size=len(forget))
            labels[forget.rows] = torch.as_tensor(drawn, device=forget.device)
            yield Pass(self.batches(forget, learner, run), targets=labels)
            yield Pass(self.batches(request.retain, learner, run))

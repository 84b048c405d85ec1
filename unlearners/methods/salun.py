"""Saliency unlearning (Fan, Liu, Zhang, Wong, Wei and Liu, ICLR 2024)."""

import torch
from pydantic import Field, PositiveFloat
from torch import nn

from unlearners.gradients import by_parameter, loss_gradient
from unlearners.learners.base import BaseLearner
from unlearners.methods.base.search_space import Range, SearchSpace
from unlearners.methods.relabel import Relabel
from unlearners.records import Records, Request
from unlearners.run import Run
from unlearners.training.weights import Weights


class SalUn(Relabel):
    """An empty request singles out no weight, so all of them train on the retained records."""

    description = "Trains on random labels, moving only the weights salient to the request."

    learning_rate: PositiveFloat = 0.013
    ratio: float = Field(0.5, gt=0, le=1)
    """The share of all weights that may move."""

    def search_space(self, learner: BaseLearner) -> SearchSpace:
        return super().search_space(learner) | {"ratio": Range(low=0.1, high=1.0)}

    async def apply(
        self, model: nn.Module, request: Request, learner: BaseLearner, run: Run
    ) -> nn.Module:
        frozen = self._not_salient(model, request.forget) if request.forget else {}
        return await self.descend(model, self.passes(request, learner, run), learner, frozen)

    def _not_salient(self, model: nn.Module, forget: Records) -> Weights:
        saliency = loss_gradient(model.eval(), forget).abs()
        salient = saliency.topk(round(self.ratio * len(saliency)), sorted=False).indices
        return by_parameter(model, torch.ones_like(saliency).index_fill(0, salient, 0))

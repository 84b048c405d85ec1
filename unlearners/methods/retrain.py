"""Exact unlearning."""

from typing import Literal

from torch import nn

from unlearners.guarantee import Guarantee
from unlearners.learners.base import BaseLearner
from unlearners.methods.base.method import Method
from unlearners.records import Request
from unlearners.run import Run


class Retrain(Method):
    """Reads only the retained records, so its law is plain retraining's: ε = δ = 0.

    With an empty request it retrains too.
    """

    description = "Discards the model and trains a new one on the retained data."
    needs = frozenset()
    reads_model = False
    reference: Literal["retraining"] = "retraining"

    def guarantee(self, learner: BaseLearner, request: Request) -> Guarantee:
        return Guarantee(0.0, 0.0, "retraining", "exact: it reads only the retained records")

    async def apply(
        self, model: nn.Module, request: Request, learner: BaseLearner, run: Run
    ) -> nn.Module:
        return await learner.train(request.retain, run)

"""The control."""

from typing import Literal

from torch import nn

from unlearners.learners.base import BaseLearner
from unlearners.methods.base.method import Method
from unlearners.records import Request
from unlearners.run import Run


class NoUnlearning(Method):
    """Returns the model as it is, whatever the request."""

    description = "Leaves the model as it is."
    needs = frozenset()
    refits_scaler = False
    reference: Literal["retraining"] = "retraining"

    async def apply(
        self, model: nn.Module, request: Request, learner: BaseLearner, run: Run
    ) -> nn.Module:
        return model

"""Fine-tuning alone."""

from torch import nn

from unlearners.learners.base import BaseLearner
from unlearners.methods.base.fine_tuning import FineTuning
from unlearners.records import Request
from unlearners.run import Run


class Finetune(FineTuning):
    """It never reads the forgotten records, so an empty request is treated as any other."""

    description = "Goes on training on the retained data."
    default_share = 1 / 3

    async def apply(
        self, model: nn.Module, request: Request, learner: BaseLearner, run: Run
    ) -> nn.Module:
        await self.fine_tune(model, request, learner, run)
        return model

"""The training loop of the methods that descend, or climb, a loss of their own."""

from collections.abc import Iterable
from dataclasses import dataclass

import torch
from pydantic import Field, NonNegativeFloat, PositiveFloat, PositiveInt
from torch import Tensor, nn

from unlearners.learners.base import BaseLearner
from unlearners.methods.base.method import Central
from unlearners.methods.base.search_space import SearchSpace, lengths, logarithmic
from unlearners.records import Records
from unlearners.run import Run
from unlearners.training.batches import Batches
from unlearners.training.phase import VELOCITY, Loss, Phase
from unlearners.training.weights import Weights


@dataclass(frozen=True)
class Pass:
    """Some batches and their loss. Runs are stacked where their losses compare equal."""

    batches: Batches
    loss: Loss | None = None
    """The task's by default."""
    targets: Tensor | None = None


class Descent(Central):
    """SGD at a constant rate, in training mode, with one momentum through all passes."""

    epochs: PositiveInt = 10
    learning_rate: PositiveFloat = 0.01
    momentum: float = Field(0.9, ge=0, lt=1)
    weight_decay: NonNegativeFloat = 5e-4
    batch_size: int = Field(256, ge=2)

    def search_space(self, learner: BaseLearner) -> SearchSpace:
        return {"epochs": lengths(learner), "learning_rate": logarithmic(1e-3, 2.0)}

    def batches(self, records: Records, learner: BaseLearner, run: Run, epochs: int = 1) -> Batches:
        return Batches(records, epochs, self.batch_size, learner.augment, run.seed())

    async def descend(
        self,
        model: nn.Module,
        passes: Iterable[Pass],
        learner: BaseLearner,
        frozen: Weights | None = None,
    ) -> nn.Module:
        """Trains the model in place. A pass over no records is skipped."""
        at_rest = {VELOCITY + name: torch.zeros_like(p) for name, p in model.named_parameters()}
        state: Weights = model.state_dict() | at_rest
        optimiser = self.momentum, self.weight_decay, learner.precision
        for each in passes:
            if each.batches.records:
                rates = (self.learning_rate,) * each.batches.steps
                objective = frozen or {}, each.loss, each.targets
                state = await Phase(model, state, each.batches, rates, *optimiser, *objective)
        model.load_state_dict({name: state[name] for name in model.state_dict()})
        return model.eval()

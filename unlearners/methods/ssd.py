"""Selective synaptic dampening (Foster, Schoepf and Brintrup, AAAI 2024)."""

import torch
from pydantic import PositiveFloat, PositiveInt
from torch import Tensor, nn

from unlearners.gradients import flat_gradient, flat_parameters, set_parameters
from unlearners.inference import differentiable_kernels
from unlearners.learners.base import BaseLearner
from unlearners.methods.base.method import Central
from unlearners.methods.base.search_space import SearchSpace, logarithmic
from unlearners.records import Records, Request
from unlearners.run import Run


class SSD(Central):
    """An empty request leaves the model as it is."""

    description = "Shrinks the weights that matter far more to the forgotten records than to all."

    alpha: PositiveFloat = 10.0
    """A weight is dampened if it is this many times more important to the forgotten records."""
    dampening: PositiveFloat = 1.0
    """The paper's λ; smaller dampens more."""
    batch_size: PositiveInt | None = None
    """The learner's by default. Importances depend on it."""

    def search_space(self, learner: BaseLearner) -> SearchSpace:
        return {"alpha": logarithmic(1.0, 100.0), "dampening": logarithmic(0.1, 100.0)}

    async def apply(
        self, model: nn.Module, request: Request, learner: BaseLearner, run: Run
    ) -> nn.Module:
        if request.forget:
            size = self.batch_size or learner.batch_size
            to_forget = _importance(model, request.forget, size, run)
            to_all = _importance(model, request.retain + request.forget, size, run)
            factor = (self.dampening * to_all / to_forget).clamp(max=1)
            factor = torch.where(to_forget > self.alpha * to_all, factor, 1)
            set_parameters(model, factor * flat_parameters(model))
        return model


def _importance(model: nn.Module, records: Records, batch_size: int, run: Run) -> Tensor:
    """The mean over batches of the squared gradient of a batch's loss."""
    loss = records.task.loss(model.eval())
    total = torch.zeros_like(flat_parameters(model))
    for inputs, labels in records[run.rng.permutation(len(records))].chunks(batch_size):
        with differentiable_kernels(model):
            total += flat_gradient(loss.each(model(inputs), labels).mean(), model).square()
    return total / -(-len(records) // batch_size)

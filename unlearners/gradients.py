"""A model's parameters and the gradients of its loss, each as one vector."""

import torch
from torch import Tensor, nn

from unlearners.inference import differentiable_kernels
from unlearners.records import Records
from unlearners.training.weights import Weights, flatten, unflatten


def flat_parameters(model: nn.Module) -> Tensor:
    return flatten(dict(model.named_parameters())).detach()


def by_parameter(model: nn.Module, vector: Tensor) -> Weights:
    return unflatten(vector, dict(model.named_parameters()))


@torch.no_grad()
def set_parameters(model: nn.Module, vector: Tensor) -> None:
    for name, part in by_parameter(model, vector).items():
        model.get_parameter(name).copy_(part)


def flat_gradient(value: Tensor, model: nn.Module, differentiable: bool = False) -> Tensor:
    """Zero for a parameter that is unused or frozen."""
    trained = [parameter for parameter in model.parameters() if parameter.requires_grad]
    found = torch.autograd.grad(value, trained, create_graph=differentiable, materialize_grads=True)
    parts = iter(found)
    whole = (next(parts) if p.requires_grad else torch.zeros_like(p) for p in model.parameters())
    return torch.cat([part.to_dense().reshape(-1) for part in whole])


def loss_gradient(model: nn.Module, records: Records, direction: Tensor | None = None) -> Tensor:
    """Of the task's mean loss. With a direction, the Hessian's product with it instead."""
    total = torch.zeros_like(flat_parameters(model))
    loss = records.task.loss(model)
    for inputs, labels in records.chunks():
        with differentiable_kernels(model):
            value = loss.each(model(inputs), labels).sum()
            if direction is not None:
                value = flat_gradient(value, model, differentiable=True) @ direction
            total += flat_gradient(value, model)
    return total / len(records)

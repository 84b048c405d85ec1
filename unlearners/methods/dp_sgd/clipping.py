"""The sum of the records' gradients, each clipped by the norm that Opacus finds for it.

Opacus's samplers are called directly, since its module hooks forbid in-place activations. They
give a linear layer's norms without forming any record's gradient. One more backward pass, with
each record's loss weighted by its clipping factor, then gives the sum.
"""

from contextlib import AbstractContextManager

import numpy as np
import torch
from opacus.grad_sample import GradSampleModuleFastGradientClipping as Samplers
from torch import Tensor, nn

from unlearners.gradients import (
    by_parameter,
    flat_gradient,
    flat_parameters,
    loss_gradient,
    set_parameters,
)
from unlearners.inference import recorded
from unlearners.records import Records
from unlearners.run import Run
from unlearners.tasks.base import RecordLoss

_VALUES_PER_CHUNK = 2**24
_CHECKED_RECORDS = 4
_JITTER = 0.01


def _full_precision() -> AbstractContextManager[None]:
    """A GPU's convolutions keep three digits by default, so a gradient could pass its bound."""
    return torch.backends.cudnn.flags(enabled=True, allow_tf32=False)


def clipped_sum(model: nn.Module, records: Records, bound: float) -> Tensor:
    """For networks that `clips_rightly` accepts."""
    formed = [
        p.numel() for it in _layers(model) if type(it) is not nn.Linear for p in it.parameters()
    ]
    size = min(records.chunk_size, max(1, _VALUES_PER_CHUNK // max(formed, default=1)))
    loss = records.task.loss(model)
    total = torch.zeros_like(flat_parameters(model))
    with _full_precision():
        for inputs, labels in records.chunks(size):
            losses, norms = _losses_and_norms(model, loss, inputs, labels)
            lengths = torch.stack(list(norms.values())).square().sum(0).sqrt()
            total += flat_gradient((bound / (lengths + 1e-6)).clamp(max=1) @ losses, model)
    return total


def clips_rightly(model: nn.Module, records: Records) -> bool:
    """Whether a few records leave no trace in a buffer, and each has the norms that it has alone.

    The weights are first moved a little, since a layer that starts at zero hides the gradients of
    those before it. The model is of no use afterwards.
    """
    if any(getattr(layer, "padding_mode", "zeros") != "zeros" for layer in _layers(model)):
        return False  # Opacus pads with zeros regardless, which hardly shows on large images.
    weights, records = flat_parameters(model), records[:_CHECKED_RECORDS]
    set_parameters(model, weights + _JITTER * Run(np.random.default_rng(0)).noise_like(weights))
    buffers = [buffer.clone() for buffer in model.buffers()]
    with _full_precision():
        try:
            _, norms = _losses_and_norms(
                model, records.task.loss(model), *next(records.chunks(len(records)))
            )
        except (AttributeError, KeyError, RuntimeError):  # No sampler suits some layer as it is.
            return False
        alone = [loss_gradient(model, records[row : row + 1]) for row in range(len(records))]
    missing = weights.new_zeros(len(records))
    found = torch.stack([norms.get(each, missing) for each in model.parameters()], dim=1)
    expected = torch.stack(
        [torch.stack([part.norm() for part in by_parameter(model, g).values()]) for g in alone]
    )
    # Rounding can flip a ReLU, which moves one parameter's norm far more than the whole one.
    floor = 1e-5 * float(expected.max())
    return (
        all(map(torch.equal, buffers, model.buffers()))
        and torch.allclose(found, expected, rtol=0.05, atol=floor)
        and torch.allclose(found.norm(dim=1), expected.norm(dim=1), rtol=1e-3, atol=floor)
    )


def _layers(model: nn.Module) -> list[nn.Module]:
    return [layer for layer in model.modules() if list(layer.parameters(recurse=False))]


def _losses_and_norms(
    model: nn.Module, loss: RecordLoss, inputs: Tensor, labels: Tensor
) -> tuple[Tensor, dict[Tensor, Tensor]]:
    """Each record's loss and, for each parameter, the norm of each record's gradient."""
    with recorded(_layers(model)) as seen:
        losses = loss.each(model(inputs), labels)
    outputs = [output for _, output in seen.values()]
    gradients = torch.autograd.grad(losses.sum(), outputs, retain_graph=True)
    norms: dict[Tensor, Tensor] = {}
    for (layer, (given, _)), gradient in zip(seen.items(), gradients, strict=True):
        # Past three axes the linear layer's norm sampler silently returns nothing.
        if gradient.dim() <= 3 and (sampler := Samplers.NORM_SAMPLERS.get(type(layer))):
            norms |= sampler(layer, [given], gradient)
        else:
            # The convolution's sampler takes the usual strides for granted.
            plain = given.clone(memory_format=torch.contiguous_format)
            each = Samplers.GRAD_SAMPLERS[type(layer)](layer, [plain], gradient)
            norms |= {parameter: part.flatten(1).norm(dim=1) for parameter, part in each.items()}
    if any(len(norm) != len(losses) for norm in norms.values()):
        raise RuntimeError("a layer does not have the records along its first axis")
    return losses, norms

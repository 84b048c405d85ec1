"""The diagonal of the true Fisher information, example by example.

For each parameter it is Σ_x Σ_y p(y|x) (∂ ln p(y|x) / ∂w)². Squaring a batch's gradient, or using
the true label alone, gives another quantity.
"""

from collections import Counter
from collections.abc import Callable, Iterator
from copy import deepcopy
from itertools import chain
from typing import Any
from warnings import catch_warnings

import torch
from torch import Tensor, nn
from torch.func import functional_call, jacrev, vmap
from torch.nn.functional import batch_norm, unfold

from unlearners.inference import differentiable_kernels, recorded, trace
from unlearners.records import Records

_CPU_VALUES = 2**21


def fisher_sums(model: nn.Module, records: Records) -> dict[str, Tensor]:
    """Common layers get their gradients from their inputs and outputs; the rest from `vmap`."""
    model.eval()
    sums: dict[Tensor, Tensor] = {each: torch.zeros_like(each) for each in model.parameters()}
    layers = _common_layers(model, records)
    covered = {parameter for layer in layers for parameter in layer.parameters()}
    others = {name: weight for name, weight in model.named_parameters() if weight not in covered}
    size = _chunk_size(model, records, sum(weight.numel() for weight in others.values()))
    with differentiable_kernels(model):
        for inputs, _ in records.chunks(size):
            parts = _by_layer(model, layers, inputs), _whole(model, others, inputs)
            for parameter, squares in chain(*parts):
                sums[parameter] += squares.view(parameter.shape)
    return {name: sums[parameter] for name, parameter in model.named_parameters()}


def _roots(logits: Tensor) -> Tensor:
    """Their squared gradients are the terms of the sum."""
    log_p = logits.log_softmax(-1)
    return log_p * (log_p.detach() / 2).exp()


def _whole(
    model: nn.Module, parameters: dict[str, nn.Parameter], inputs: Tensor
) -> Iterator[tuple[Tensor, Tensor]]:
    def roots(weights: dict[str, Tensor], example: Tensor) -> Tensor:
        # On a copy: `functional_call` does not restore a layer that is registered twice.
        return _roots(functional_call(deepcopy(model), weights, example[None])[0])

    if not parameters:
        return
    try:
        with torch.no_grad(), catch_warnings(action="ignore"):
            gradients = vmap(jacrev(roots), (None, 0))(parameters, inputs)
    except (RuntimeError, NotImplementedError):  # As for recurrent layers, or a branch on the data.
        yield from _one_by_one(model, parameters, inputs)
    else:
        yield from ((parameters[name], g.square().sum((0, 1))) for name, g in gradients.items())


def _one_by_one(
    model: nn.Module, parameters: dict[str, nn.Parameter], inputs: Tensor
) -> Iterator[tuple[Tensor, Tensor]]:
    copy = deepcopy(model).requires_grad_()
    weights = [copy.get_parameter(name) for name in parameters]
    for example in inputs:
        with torch.enable_grad():
            roots = _roots(copy(example[None])[0]).unbind()
        for root in roots:
            found = torch.autograd.grad(root, weights, retain_graph=True, materialize_grads=True)
            yield from zip(parameters.values(), (g.to_dense().square() for g in found), strict=True)


def _by_layer(
    model: nn.Module, layers: list[nn.Module], inputs: Tensor
) -> Iterator[tuple[Tensor, Tensor]]:
    if not layers:
        return
    with recorded(layers) as seen:
        totals = _roots(model(inputs)).sum(0).unbind()
    outputs = [seen[layer][1] for layer in layers]
    by_class = [
        torch.autograd.grad(total, outputs, retain_graph=True, materialize_grads=True)
        for total in totals
    ]
    for layer, gradients in zip(layers, zip(*by_class, strict=True), strict=True):
        stacked = torch.stack(gradients, dim=1)
        stacked = stacked.reshape(*stacked.shape[:3], -1)  # [examples, classes, channels, places]
        squares = _WEIGHT_SQUARES[type(layer)](layer, seen[layer][0], stacked)
        yield layer.get_parameter("weight"), squares
        if layer.bias is not None:
            yield layer.get_parameter("bias"), stacked.sum(3).square().sum((0, 1))


def _linear(layer: nn.Linear, given: Tensor, gradients: Tensor) -> Tensor:
    return gradients.square().sum((1, 3)).T @ given.square()


def _convolution(layer: Any, given: Tensor, gradients: Tensor) -> Tensor:
    patches = unfold(given, layer.kernel_size, layer.dilation, layer.padding, layer.stride)
    each = gradients.flatten(1, 2) @ patches.mT
    return each.square_().view(-1, layer.weight.numel()).sum(0)


def _batch_norm(layer: nn.BatchNorm2d, given: Tensor, gradients: Tensor) -> Tensor:
    normalised = batch_norm(given, layer.running_mean, layer.running_var, eps=layer.eps)
    return (gradients * normalised.flatten(2)[:, None]).sum(3).square().sum((0, 1))


_WEIGHT_SQUARES: dict[type, Callable[[Any, Tensor, Tensor], Tensor]] = {
    nn.Linear: _linear,
    nn.Conv2d: _convolution,
    nn.BatchNorm2d: _batch_norm,
}


def _common_layers(model: nn.Module, records: Records) -> list[nn.Module]:
    """The layers that the formulas above hold for: plain ones, run once, sharing no parameter."""
    calls = trace(model, records)
    uses = Counter(parameter for call in calls for parameter in call.layer.parameters())

    def is_plain(layer: nn.Module, given: Tensor) -> bool:
        if len(given) != 1:  # One record has become several rows of the batch.
            return False
        if isinstance(layer, nn.Conv2d):
            zeros = layer.padding_mode == "zeros" and not isinstance(layer.padding, str)
            return zeros and layer.groups == 1
        return given.dim() == 2 if isinstance(layer, nn.Linear) else bool(layer.track_running_stats)

    return [
        call.layer
        for call in calls
        if type(call.layer) in _WEIGHT_SQUARES
        and is_plain(call.layer, call.input)
        and {uses[parameter] for parameter in call.layer.parameters()} == {1}
    ]


def _chunk_size(model: nn.Module, records: Records, formed: int = 0) -> int:
    """As many examples as keep the gradients of all classes within a fixed memory.

    `formed` counts the parameters whose gradients are formed for each example.
    """
    calls = [call for call in trace(model, records) if any(True for _ in call.layer.parameters())]
    held = formed + sum(call.output.numel() for call in calls)
    dense = [call.layer for call in calls if not isinstance(call.layer, nn.Linear)]
    held += max((weight.numel() for layer in dense for weight in layer.parameters()), default=0)
    budget = _CPU_VALUES * (256 if records.device.type == "cuda" else 4)
    return max(1, budget // (held * records.classes))

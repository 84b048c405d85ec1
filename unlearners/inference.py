"""Reading a model without changing it: its outputs, its accuracy, its layers at work."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager, nullcontext
from dataclasses import dataclass

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.backends import mha
from torch.nn.attention import SDPBackend, sdpa_kernel

from unlearners.records import Records

_OUTPUTS_AT_ONCE = 2**22

Seen = dict[nn.Module, tuple[Tensor, Tensor]]


@torch.no_grad()
def logits(model: nn.Module, records: Records) -> NDArray[np.float32]:
    """[records, classes], in evaluation mode."""
    model.eval()
    return torch.cat([model(inputs) for inputs, _ in records.chunks()]).float().cpu().numpy()


def in_pieces(records: Records) -> Iterator[Records]:
    """In order, so few at a time that their outputs are cheap to hold in memory."""
    size = max(1, _OUTPUTS_AT_ONCE // records.classes)
    return (records[start : start + size] for start in range(0, len(records), size))


def correct(outputs: NDArray[np.floating], labels: NDArray[np.integer]) -> NDArray[np.bool_]:
    """Which records are classified rightly. An answer that holds NaN is wrong."""
    return np.asarray((outputs.argmax(1) == labels) & ~np.isnan(outputs).any(1))


def balanced_accuracy(right: NDArray[np.bool_], labels: NDArray[np.integer]) -> float:
    """The mean accuracy of the classes among `labels`."""
    counts = np.bincount(labels)
    return float(np.mean(np.bincount(labels, right)[counts > 0] / counts[counts > 0]))


@contextmanager
def observed(
    layers: Iterable[nn.Module], observe: Callable[[nn.Module, Tensor, Tensor], Tensor | None]
) -> Iterator[None]:
    """Call `observe(layer, input, output)` whenever a layer turns a tensor into a tensor."""

    def hook(layer: nn.Module, given: tuple[object, ...], output: object) -> Tensor | None:
        if given and isinstance(given[0], Tensor) and isinstance(output, Tensor):
            return observe(layer, given[0], output)
        return None

    with ExitStack() as hooks:
        # Attention's fast path would hand the layers nested tensors.
        hooks.callback(mha.set_fastpath_enabled, mha.get_fastpath_enabled())
        mha.set_fastpath_enabled(False)
        for layer in layers:
            hooks.callback(layer.register_forward_hook(hook).remove)
        yield


@contextmanager
def differentiable_kernels(model: nn.Module) -> Iterator[None]:
    """Fused kernels cannot be differentiated twice, nor a recurrent one in evaluation mode."""
    is_recurrent = any(isinstance(layer, nn.RNNBase) for layer in model.modules())
    plain = torch.backends.cudnn.flags(enabled=False) if is_recurrent else nullcontext()
    with plain, sdpa_kernel(SDPBackend.MATH):
        yield


@contextmanager
def recorded(layers: Iterable[nn.Module]) -> Iterator[Seen]:
    """Each layer's input, and its output as something to differentiate by."""
    seen: Seen = {}

    def keep(layer: nn.Module, given: Tensor, output: Tensor) -> Tensor:
        seen[layer] = given.detach(), output.requires_grad_()
        return output.clone()  # An in-place activation may follow.

    with torch.enable_grad(), observed(layers, keep):
        yield seen


@dataclass(frozen=True)
class Call:
    name: str
    layer: nn.Module
    input: Tensor
    output: Tensor


def trace(model: nn.Module, records: Records) -> list[Call]:
    """The calls of the model's innermost layers on one record, in the order in which they run."""
    names = {layer: name for name, layer in model.named_modules() if not any(layer.children())}
    calls: list[Call] = []
    with observed(names, lambda it, given, out: calls.append(Call(names[it], it, given, out))):
        logits(model, records[:1])
    return calls


def output_layer(calls: list[Call]) -> nn.Module:
    """The last layer to run that mixes its inputs. Its rows belong to the classes.

    Where there is none, as in a product of embeddings, it is a layer without parameters.
    """
    layers = (call.layer for call in reversed(calls) if isinstance(call.layer, WEIGHTED_LAYERS))
    return next(layers, nn.Identity())


CONVOLUTIONS = (nn.Conv1d, nn.Conv2d, nn.Conv3d)
WEIGHTED_LAYERS = (*CONVOLUTIONS, nn.Linear)

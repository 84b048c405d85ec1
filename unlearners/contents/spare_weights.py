"""What an unlearned network holds beyond its original, and no test of its answers can see."""

from contextlib import ExitStack

import numpy as np
import torch
from torch import Tensor, nn

from unlearners.contents.parts import named_tensors, parts
from unlearners.inference import logits
from unlearners.records import Records


def spare_weights(model: nn.Module, original: nn.Module, records: Records) -> int:
    """Added layers that never run, and added copies of the original's tensors.

    A network that is no larger than the original has room for neither, whatever its layers' names.
    """
    held, old = _tensors(model), _tensors(original)
    if sum(map(torch.numel, held)) <= sum(map(torch.numel, old)):
        return 0
    usual = named_tensors(original)
    in_place = {id(each) for name, each in named_tensors(model).items() if name in usual}
    telling = [each for each in old if len(each.unique()) > 3]
    added = (each for each in held if id(each) not in in_place)
    copies = sum(any(_are_equal(each, other) for other in telling) for each in added)
    return copies or _idle_layers(model, original, records)


def _tensors(model: nn.Module) -> list[Tensor]:
    found = []
    for part in parts(model):
        if isinstance(part, np.ndarray) and part.dtype.kind == "f":
            found.append(torch.from_numpy(part.copy()))
        elif isinstance(part, Tensor) and part.is_floating_point() and part.layout == torch.strided:
            found.append(part)
    return found


def _are_equal(copy: Tensor, source: Tensor) -> bool:
    return copy.numel() == source.numel() and torch.equal(copy.flatten(), source.to(copy).flatten())


def _idle_layers(model: nn.Module, original: nn.Module, records: Records) -> int:
    usual = dict(original.named_modules())
    added = [
        layer
        for name, layer in model.named_modules()
        if name not in usual and name.rpartition(".")[0] in usual and list(layer.parameters())
    ]
    ran: set[nn.Module] = set()
    with ExitStack() as hooks:
        for part in (part for layer in added for part in layer.modules()):
            hooks.enter_context(part.register_forward_hook(lambda layer, *_: ran.add(layer)))
        if added:
            logits(model, records[:2])
    return sum(ran.isdisjoint(layer.modules()) for layer in added)

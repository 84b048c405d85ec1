"""Whether a user's network gives logits or probabilities, told from its outputs.

An untrained network's logits often lie between 0 and 1. Probabilities stay there whatever the
weights are, so the network is also run with other weights, the same ones for every run.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Literal

import numpy as np
import torch
from torch import Tensor, nn

from unlearners.run import torch_seeded

Kind = Literal["logits", "probabilities", "one_for_each_class", "unknown"]
"""`one_for_each_class` lies between 0 and 1 and has no fixed sum, as after several sigmoids."""

_SCALES = (0.5, 1, 2, 4, 8, 16)
_ROUNDING = 0.01
"""Wide enough for bfloat16."""


@torch.no_grad()
def kind_of_outputs(model: nn.Module, inputs: Tensor, training: bool = False) -> Kind:
    """Logarithms of probabilities count as logits, but for a single one. The model is unchanged."""
    model.eval()(inputs)  # Lazy layers get their weights only now.
    seen = []
    with _restored(model), torch_seeded(np.random.default_rng(0), inputs.device):
        for outputs in _under_other_weights(model.train(training), inputs):
            seen.append(outputs := outputs[~outputs.isnan().any(1)])
            # One output that is never positive may be the logarithm of a probability.
            tells = outputs.shape[1] > 1 or bool((outputs > 1).any())
            if tells and not (_is_bounded(outputs) or _sums_to_one(outputs)):
                return "logits"
    outputs = torch.cat(seen)
    if _sums_to_one(outputs):
        return "probabilities"
    if len(outputs.unique(dim=0)) < 2 or (outputs <= 0).all():
        return "unknown"
    if not _is_bounded(outputs):
        return "logits"
    return "probabilities" if outputs.shape[1] == 1 else "one_for_each_class"


def _under_other_weights(model: nn.Module, inputs: Tensor) -> Iterator[Tensor]:
    """First under its own. Each draw comes with its negative, so that logits take both signs."""

    def outputs() -> Tensor:
        given = model(inputs)
        # Some networks add auxiliary outputs while they train.
        main: Tensor = given[0] if model.training and isinstance(given, tuple) else given
        return main.reshape(len(inputs), -1).double()

    yield outputs()
    weights = [each for each in model.parameters() if each.is_floating_point() and each.numel()]
    for scale in _SCALES:
        for each in weights:
            each.normal_(0, scale / (each[0].numel() if each.dim() else 1) ** 0.5)
        yield outputs()
        for each in weights:
            each.neg_()
        yield outputs()


@contextmanager
def _restored(model: nn.Module) -> Iterator[None]:
    tensors = [*model.named_parameters(), *model.named_buffers()]
    saved = {name: each.clone() for name, each in tensors}
    try:
        yield
    finally:
        for name, each in (*model.named_parameters(), *model.named_buffers()):
            if name in saved and not torch.equal(each, saved[name]):
                each.copy_(saved[name])
        model.eval()


def _is_bounded(outputs: Tensor) -> bool:
    return bool(((outputs >= 0) & (outputs <= 1 + _ROUNDING)).all())


def _sums_to_one(outputs: Tensor) -> bool:
    has_rows = len(outputs) > 0 and outputs.shape[1] > 1
    return has_rows and bool(((outputs.sum(1) - 1).abs() <= _ROUNDING).all())

"""Weights that `torch.nn.utils.prune` holds as the original and a mask."""

from collections.abc import Container
from typing import Any

from torch import nn
from torch.nn.utils import prune


def masked_weights(model: object) -> set[str]:
    if not isinstance(model, nn.Module):
        return set()
    buffers = dict(model.named_buffers())
    stems = (name.removesuffix("_orig") for name, _ in model.named_parameters())
    return {stem for stem in stems if f"{stem}_mask" in buffers}


def apply_masks(model: Any, but: Container[str]) -> None:
    """The pruned values are then gone, and the network as it was built can load the state."""
    for path in masked_weights(model):
        owner, _, name = path.rpartition(".")
        if path not in but and prune.is_pruned(layer := model.get_submodule(owner)):
            prune.remove(layer, name)

"""A network's weights under the names that common tools give them."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from audit.common.errors import InputError, listed

_WRAPPING_NAMES = {"module", "_orig_mod", "_module"}
"""Added by DataParallel, `AveragedModel`, `torch.compile` and Opacus."""


def unwrapped(name: str) -> str:
    return ".".join(part for part in str(name).split(".") if part not in _WRAPPING_NAMES)


def endings(name: str) -> list[str]:
    """The name, and what is left of it without each of its prefixes."""
    parts = unwrapped(name).split(".")
    return [".".join(parts[first:]) for first in range(len(parts))]


def unmasked(state: Mapping[str, Tensor]) -> dict[str, Tensor]:
    """With each weight that `torch.nn.utils.prune` holds in two parts as their product."""
    plain = dict(state)
    for name in (name.removesuffix("_orig") for name in state if str(name).endswith("_orig")):
        mask = state.get(f"{name}_mask")
        if mask is not None and mask.shape == state[f"{name}_orig"].shape:
            plain[name] = plain.pop(f"{name}_orig") * plain.pop(f"{name}_mask")
    return plain


def for_network(
    state: Mapping[str, Tensor], network: nn.Module, where: object
) -> dict[str, Tensor]:
    """Under the network's own names. A name that it lacks is kept, so that loading refuses it."""
    own = network.state_dict(keep_vars=True)
    names = {unwrapped(name): name for name in own}
    is_built_pruned = any(name.endswith("_orig") for name in own)
    state = state if is_built_pruned else unmasked(state)
    given = {unwrapped(name): each for name, each in state.items()}
    if "n_averaged" not in names:
        given.pop("n_averaged", None)

    def under(prefix: str) -> dict[str, Tensor]:
        inner = {n.removeprefix(prefix): each for n, each in given.items() if n.startswith(prefix)}
        found = {names.get(name, name): each for name, each in inner.items()}
        # safetensors keeps one of the names of a tied weight.
        tied = {id(own[name]): each for name, each in found.items() if name in own}
        return {name: tied[id(each)] for name, each in own.items() if id(each) in tied} | found

    if under("").keys() >= own.keys():
        return under("")
    prefixes = {name.removesuffix(end) for name in given for end in endings(name) if end in names}
    whole = sorted(prefix for prefix in prefixes if under(prefix).keys() == own.keys())
    if len(whole) > 1:
        raise InputError(
            f"{where} holds several models, under {listed(whole)}; save the one that you deploy "
            "in a file of its own"
        )
    return under(whole[0] if whole else "")


class _NumberType:
    """Stands for `numpy.dtype`, whose own unpickling can build objects."""

    def __init__(self, code: str, *_: object) -> None:
        self.type = np.dtype(code)

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        self.type = self.type.newbyteorder(state[1])


def _number(kind: _NumberType, content: bytes) -> object:
    if kind.type.kind not in "biuf":
        raise TypeError(f"{kind.type} is no number")
    return np.frombuffer(content, kind.type).item()


def reading_numpy_numbers() -> torch.serialization.safe_globals:
    """Within it, `torch.load` reads a NumPy number, such as a mean accuracy, as Python's."""
    scalars = [(_number, f"numpy.{core}.multiarray.scalar") for core in ("core", "_core")]
    return torch.serialization.safe_globals([(_NumberType, "numpy.dtype"), *scalars])

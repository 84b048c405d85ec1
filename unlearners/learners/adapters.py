"""A user's network as a function from one float tensor to one tensor, which is all that we run.

Records hold a row's inputs laid end to end as float32. A `Signature` says how to cut them apart.
"""

from collections.abc import Mapping
from inspect import signature
from math import prod
from typing import Any

import torch
from torch import Tensor, nn

from unlearners.learners.base import Unusable
from unlearners.settings import Settings

LARGEST_INTEGER = 2**24
"""float32 holds every whole number up to this."""

OutputKey = int | str


class Input(Settings):
    name: str
    shape: tuple[int, ...]
    """For one record."""
    is_integer: bool


class Signature(Settings):
    inputs: tuple[Input, ...]
    by_name: bool = False

    @classmethod
    def single(cls, shape: tuple[int, ...], is_integer: bool) -> "Signature":
        return cls(inputs=(Input(name="0", shape=shape, is_integer=is_integer),))

    def unpack(self, rows: Tensor) -> Any:
        """A batch as one tensor, a tuple or a dict."""
        parts = rows.flatten(1).split([prod(each.shape) for each in self.inputs], dim=1)
        found = {
            each.name: (part.long() if each.is_integer else part.contiguous()).reshape(
                len(rows), *each.shape
            )
            for each, part in zip(self.inputs, parts, strict=True)
        }
        if self.by_name:
            return found
        return tuple(found.values()) if len(found) > 1 else next(iter(found.values()))

    def __str__(self) -> str:
        return ", ".join(
            f"{f'{each.name} = ' if self.by_name else ''}"
            f"{'int64' if each.is_integer else 'float32'} "
            f"[{', '.join(['batch', *map(str, each.shape)])}]"
            for each in self.inputs
        )


class Wrapper(nn.Module):
    """Ours, around a user's network. It is no part of their model's file."""

    def __init__(self, inner: nn.Module) -> None:
        super().__init__()
        self.inner = inner


class Adapted(Wrapper):
    """Calls the network with its own arguments, and picks the predictions from what it returns."""

    def __init__(self, inner: nn.Module, takes: Signature | None) -> None:
        super().__init__(inner)
        self.takes = takes
        self.key: OutputKey | None = None
        parameters = signature(inner.forward).parameters
        names = {each.name for each in takes.inputs} if takes else set()
        self._takes_one = (
            len(parameters) == 1
            and not any("VAR" in each.kind.name for each in parameters.values())
            and names != set(parameters)
        )

    def all_outputs(self, inputs: Tensor) -> Any:
        given = self.takes.unpack(inputs) if self.takes else inputs
        if isinstance(given, Tensor) or self._takes_one:
            return self.inner(given)
        return self.inner(**given) if isinstance(given, dict) else self.inner(*given)

    def forward(self, inputs: Tensor) -> Tensor:
        outputs = self.all_outputs(inputs)
        return outputs if isinstance(outputs, Tensor) else _parts(outputs)[self.key or 0]


@torch.no_grad()
def adapted(
    network: nn.Module, takes: Signature | None, sample: Tensor, width: int, key: OutputKey | None
) -> nn.Module:
    """The network itself, if it takes and gives one tensor. `width` is that of the predictions."""
    model = Adapted(network, takes).eval()
    outputs = model.all_outputs(sample)
    if isinstance(outputs, Tensor):
        return model if takes else network
    parts = _parts(outputs)
    widths = {width, 1} if width == 2 else {width}
    fitting = [
        name
        for name, part in parts.items()
        if part.is_floating_point()
        and part.shape[:1] == sample.shape[:1]
        and part[0].numel() in widths
    ]
    if key is None and "logits" in parts:
        key = "logits"
    if key is None and len(fitting) == 1:
        (key,) = fitting
    if key not in parts:
        found = ", ".join(f"{name!r} of shape {tuple(part.shape)}" for name, part in parts.items())
        raise Unusable(
            f"for {len(sample)} rows the network returns {type(outputs).__name__} with "
            f"{found or 'no tensor'}; have it return its predictions as a tensor, or set "
            "learner.output to their name or place"
        )
    model.key = key
    return model


def _parts(outputs: object) -> dict[OutputKey, Tensor]:
    found: Mapping[Any, Any]
    if isinstance(outputs, Mapping):
        found = outputs
    elif isinstance(outputs, tuple | list):
        found = dict(enumerate(outputs))
    else:
        found = getattr(outputs, "__dict__", {})
    return {name: part for name, part in found.items() if isinstance(part, Tensor)}

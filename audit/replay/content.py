"""All that a model holds, as named fields, and how two models' fields differ."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

Field = tuple[str, Any]
"""A name that quotes no value, and an array or a plain value."""


@dataclass(frozen=True)
class Content:
    fields: dict[str, Any]
    unjudged: int = 0
    """Parts of the file that are in no field."""
    versions: dict[str, str] = field(default_factory=dict)
    """Of the libraries that wrote it. They are not compared."""

    def differences(self, other: "Content") -> dict[str, float]:
        """Of each field that is not the same to the last bit: the largest change in it, as a share
        of its largest value. Infinite unless both are floating-point numbers of one shape."""
        names = dict.fromkeys([*self.fields, *other.fields])
        pairs = ((n, self.fields.get(n, ...), other.fields.get(n, ...)) for n in names)
        return {name: _distance(a, b) for name, a, b in pairs if not _is_same(a, b)}


def by_name(fields: Iterable[Field]) -> dict[str, Any]:
    """No field is lost to a namesake."""
    found: dict[str, Any] = {}
    for name, value in fields:
        while name in found:
            name += "'"
        found[name] = value
    return found


def flattened(name: str, value: Any) -> Iterator[Field]:
    """The keys of a mapping may be people's words, so they are values and not names."""
    if isinstance(value, Mapping):
        yield f"{name}.keys", repr(list(value))
        for place, inner in enumerate(value.values()):
            yield from flattened(f"{name}[{place}]", inner)
    elif isinstance(value, list | tuple) and set(map(type, value)) == {float}:
        yield name, np.array(value)
    elif isinstance(value, list | tuple) and set(map(type, value)) <= {int, bool, str}:
        yield name, repr(list(value))
    elif isinstance(value, list | tuple):
        for place, inner in enumerate(value):
            yield from flattened(f"{name}[{place}]", inner)
    elif isinstance(value, np.ndarray) and value.dtype.names:  # Its padding is never set.
        for column in value.dtype.names:
            yield from flattened(f"{name}.{column}", value[column])
    elif isinstance(value, np.ndarray) and value.dtype == object:
        yield from flattened(name, value.tolist())
    else:
        yield name, np.asarray(value) if isinstance(value, float | np.generic) else value


def _is_same(first: Any, second: Any) -> bool:
    if type(first) is not type(second):
        return False
    if not isinstance(first, np.ndarray):
        return bool(first == second)
    alike = (first.dtype, first.shape) == (second.dtype, second.shape)
    return alike and first.tobytes() == second.tobytes()


def _distance(first: Any, second: Any) -> float:
    if not (isinstance(first, np.ndarray) and isinstance(second, np.ndarray)):
        return np.inf
    if (first.dtype, first.shape) != (second.dtype, second.shape) or first.dtype.kind != "f":
        return np.inf
    finite = np.isfinite(first) & np.isfinite(second)
    if not np.array_equal(first[~finite], second[~finite], equal_nan=True):
        return np.inf
    one, other = (each[finite].astype(np.float64) for each in (first, second))
    scale = max(np.abs(one).max(initial=0), np.abs(other).max(initial=0))
    # Zeros of another sign differ too, if by nothing.
    return max(float(np.abs(one - other).max() / scale) if scale else 0, np.finfo(float).tiny)

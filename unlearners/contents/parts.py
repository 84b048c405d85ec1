"""What a fitted estimator is made of."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from inspect import isclass, ismodule, isroutine
from numbers import Number
from typing import Any

import numpy as np
import pandas as pd
import torch
from scipy import sparse
from torch import Tensor, nn
from torch.nn.parameter import is_lazy

Named = tuple[str, Any]


def parts(estimator: object, *, nested: bool = True) -> Iterator[Any]:
    """The estimator and all that is saved with it, depth first and in a fixed order.

    That takes in the arrays inside trees, a booster's own text or bytes, and the keys of a
    dictionary, but not the names of attributes. A container or array comes once, however often it
    is referred to. Without `nested`, an estimator inside it is given but not opened.
    """

    def opened(part: Any) -> list[Named]:
        return saved_in(part) if nested or part is estimator or not is_estimator(part) else []

    return (part for _, part in walk(estimator, "", opened))


def walk(root: object, name: str, inside: Callable[[Any], Iterable[Named]]) -> Iterator[Named]:
    """Each part with its dotted name. `inside` gives a part's own parts, under a key or ""."""
    # Holding on to each part keeps its id from passing to a state that is made later.
    seen: dict[int, object] = {}
    waiting = [(name, root)]
    while waiting:
        name, part = waiting.pop()
        if part is None or isinstance(part, str | bytes | Number | np.generic):
            yield name, part
        elif id(part) not in seen:
            seen[id(part)] = part
            yield name, part
            inner = [(f"{name}.{key}" if key else name, each) for key, each in inside(part)]
            waiting.extend(reversed(inner))


def is_estimator(part: object) -> bool:
    return hasattr(type(part), "get_params")


def is_array(part: object) -> bool:
    return isinstance(part, np.ndarray | pd.DataFrame) or sparse.issparse(part)


def is_fitted(part: object) -> bool:
    """By scikit-learn's convention for names, which XGBoost follows only through properties."""
    return is_estimator(part) and any(
        name.endswith("_") or (name == "_Booster" and value is not None)
        for name, value in vars(part).items()
    )


def saved_in(part: Any) -> list[Named]:
    """What a pickle of the part would hold, one level down."""
    if isinstance(part, np.ndarray):
        return _unnamed(part.flat) if part.dtype == object else []
    if isinstance(part, pd.DataFrame | pd.Series):
        return _unnamed([*(axis.to_numpy() for axis in part.axes), part.to_numpy()])
    if isinstance(part, Mapping):
        return [each for key, value in part.items() for each in (("", key), (str(key), value))]
    if isinstance(part, list | tuple):
        is_step = len(part) > 1 and isinstance(part[0], str) and hasattr(part[1], "fit")
        return [(part[0] if is_step else "", each) for each in part]
    if isinstance(part, set | frozenset):
        return _unnamed(sorted(part, key=repr))
    if isclass(part) or ismodule(part) or isroutine(part) or sparse.issparse(part):
        return []
    try:
        state = part.__getstate__()
    except Exception:  # Such as a parametrised layer, which refuses to be pickled.
        state = getattr(part, "__dict__", None)
    return (
        list(state.items()) if isinstance(state, dict) else [] if state is None else [("", state)]
    )


def _unnamed(values: Iterable[Any]) -> list[Named]:
    return [("", each) for each in values]


def named_tensors(network: nn.Module) -> dict[str, Tensor]:
    """Parameters, buffers, and tensors that are plain attributes. Of a sparse one, its indices."""
    plain = {
        f"{prefix}.{name}".lstrip("."): value
        for prefix, layer in network.named_modules()
        for name, value in vars(layer).items()
        if isinstance(value, Tensor) and value.grad_fn is None
    }
    tensors = plain | dict(network.named_parameters()) | dict(network.named_buffers())
    return {
        name: each
        for name, each in zip(tensors, map(_dense_part, tensors.values()), strict=True)
        if not is_lazy(each) and each.numel()
    }


def _dense_part(tensor: Tensor) -> Tensor:
    if is_lazy(tensor) or tensor.layout == torch.strided:
        return tensor
    indices: Tensor = tensor.detach().to_sparse_coo().coalesce().indices()
    return indices

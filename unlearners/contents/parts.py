"""What a fitted estimator is made of."""

from collections.abc import Iterator, Mapping
from inspect import isclass, ismodule, isroutine
from numbers import Number
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse


def parts(estimator: object, *, nested: bool = True) -> Iterator[Any]:
    """The estimator and all that is saved with it, depth first and in a fixed order.

    That takes in the arrays inside trees, a booster's own text or bytes, and the keys of a
    dictionary, but not the names of attributes. A container or array comes once, however often it
    is referred to. Without `nested`, an estimator inside it is given but not opened.
    """
    # Holding on to each part keeps its id from passing to a state that is made later.
    seen: dict[int, object] = {}
    waiting = [estimator]
    while waiting:
        part = waiting.pop()
        if part is None or isinstance(part, str | bytes | Number | np.generic):
            yield part
        elif id(part) not in seen:
            seen[id(part)] = part
            yield part
            if nested or part is estimator or not is_estimator(part):
                waiting.extend(reversed(_inside(part)))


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


def _inside(part: Any) -> list[Any]:
    if isinstance(part, np.ndarray):
        return list(part.flat) if part.dtype == object else []
    if isinstance(part, pd.DataFrame | pd.Series):
        return [*(axis.to_numpy() for axis in part.axes), part.to_numpy()]
    if isinstance(part, Mapping):
        return [each for item in part.items() for each in item]
    if isinstance(part, list | tuple):
        return list(part)
    if isinstance(part, set | frozenset):
        return sorted(part, key=repr)
    if isclass(part) or ismodule(part) or isroutine(part) or sparse.issparse(part):
        return []
    state = part.__getstate__()
    return list(state.values()) if isinstance(state, dict) else [] if state is None else [state]

"""What an estimator knows before it is fitted: the parts of it that cloning does not reset."""

import pickle
import sys
from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import partial
from pathlib import Path
from types import CodeType, FunctionType, MethodType, ModuleType

import numpy as np
from torch import nn

from audit.planning.starting_weights.file_watch import is_installed, is_model_file


def parts_of(value: object, name: str, seen: dict[int, object]) -> Iterator[tuple[str, object]]:
    """Parameters, however nested, and what the user's own functions and classes refer to."""
    if id(value) in seen or isinstance(value, ModuleType):
        return
    seen[id(value)] = value
    yield name, value
    if not is_fitted(value):
        for key, part in _inside(value):
            yield from parts_of(part, f"{name}.{key}" if key else name, seen)


def is_fitted(value: object) -> bool:
    if isinstance(value, np.ndarray):  # Such as the centres that a clustering starts from.
        return value.dtype.kind == "f" and value.ndim > 1 and len(np.unique(value)) > 3
    if isinstance(value, nn.Module) or type(value).__name__ == "Booster":
        return True
    if isinstance(value, type) or not hasattr(type(value), "fit"):
        return False
    if type(value).__module__.startswith("catboost"):
        return bool(value.is_fitted())  # type: ignore[attr-defined]
    names = getattr(value, "__dict__", ())
    return any(name.endswith("_") and not name.startswith("_") for name in names)


def named_model_file(value: object) -> Path | None:
    is_one = isinstance(value, str | Path) and is_model_file(Path(value))
    return Path(str(value)).resolve() if is_one else None


def is_users_code(value: object) -> bool:
    if not isinstance(value, type | FunctionType):
        return False
    file = getattr(sys.modules.get(value.__module__), "__file__", None)
    return not is_installed(Path(file)) if file else value.__module__ == "__main__"


def arrays_of(value: object) -> list[bytes]:
    """The bytes of its arrays, which an uncompressed pickle, joblib or skops file holds as such."""
    buffers: list[pickle.PickleBuffer] = []
    with suppress(pickle.PicklingError, AttributeError, TypeError):
        pickle.dumps(value, protocol=5, buffer_callback=buffers.append)
    return [bytes(each.raw()) for each in buffers]


def _inside(value: object) -> Iterator[tuple[object, object]]:
    if isinstance(value, Mapping):
        yield from value.items()
    elif isinstance(value, list | tuple):
        is_step = len(value) > 1 and isinstance(value[0], str) and hasattr(value[1], "fit")
        yield from ((value[0] if is_step else "", each) for each in value)
    elif isinstance(value, partial):
        yield from (("", each) for each in (value.func, value.args, value.keywords))
    elif isinstance(value, MethodType):
        yield "", value.__self__
    elif isinstance(value, FunctionType):
        if is_users_code(value):
            yield from _referred_to(value.__code__, value.__globals__)
            yield "", value.__defaults__
            for name, cell in zip(value.__code__.co_freevars, value.__closure__ or (), strict=True):
                with suppress(ValueError):  # An empty cell.
                    yield name, cell.cell_contents
    elif isinstance(value, type):
        if is_users_code(value):
            yield from vars(value).items()
            yield "", value.__bases__
    elif hasattr(type(value), "get_params") or is_users_code(type(value)):
        yield from getattr(value, "__dict__", {}).items()
        yield "", type(value)


def _referred_to(code: CodeType, scope: dict[str, object]) -> Iterator[tuple[str, object]]:
    yield from ((name, scope[name]) for name in code.co_names if name in scope)
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _referred_to(constant, scope)
        else:
            yield "", constant

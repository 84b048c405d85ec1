"""What an estimator knows before it is fitted: the parts of it that cloning does not reset."""

import dis
import pickle
import sys
from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import cache, partial
from pathlib import Path
from types import CodeType, FunctionType, MethodType, ModuleType

import numpy as np
from torch import nn

from audit.planning.starting_weights.file_watch import is_installed, is_model_file
from unlearners.contents.parts import Named, saved_in, walk


def parts_of(recipe: object, name: str = "") -> Iterator[Named]:
    """Parameters, however nested, and what the user's own functions and classes refer to."""
    name = name or str(getattr(recipe, "__name__", type(recipe).__name__))
    return walk(recipe, name, lambda part: () if holds_weights(part) else _inside(part))


def holds_weights(value: object) -> bool:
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
    module = sys.modules.get(value.__module__)
    return value.__module__ == "__main__" or _is_users_module(module)


def _is_users_module(module: ModuleType | None) -> bool:
    file = getattr(module, "__file__", None)
    return bool(file and _is_users_file(file))


@cache
def _is_users_file(file: str) -> bool:
    return not is_installed(Path(file))


def arrays_of(value: object) -> list[bytes]:
    """The bytes of its arrays, which an uncompressed pickle, joblib or skops file holds as such."""
    buffers: list[pickle.PickleBuffer] = []
    with suppress(pickle.PicklingError, AttributeError, TypeError):
        pickle.dumps(value, protocol=5, buffer_callback=buffers.append)
    return [bytes(each.raw()) for each in buffers]


def _inside(value: object) -> Iterator[Named]:
    if isinstance(value, Mapping | list | tuple):
        yield from saved_in(value)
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
    elif hasattr(type(value), "cache_info"):  # Its result may have been read in an earlier call.
        yield "", getattr(value, "__wrapped__", None)


def _referred_to(code: CodeType, scope: dict[str, object]) -> Iterator[tuple[str, object]]:
    """Its globals, and what it takes from the user's other modules, as in `registry.model`."""
    value: object = None
    imported: ModuleType | None = None
    for step in dis.get_instructions(code):
        name = step.argval
        if step.opname in ("LOAD_GLOBAL", "LOAD_NAME"):
            value = scope.get(name)
        elif step.opname == "IMPORT_NAME":
            value = imported = sys.modules.get(name)
        elif step.opname in ("LOAD_ATTR", "LOAD_METHOD", "IMPORT_FROM"):
            owner = imported if step.opname == "IMPORT_FROM" else value
            is_users = isinstance(owner, ModuleType) and _is_users_module(owner)
            value = vars(owner).get(name) if is_users else None
        elif step.opname != "EXTENDED_ARG":  # A local may be a module that the function imported.
            is_local = step.opname.startswith("LOAD_FAST") and name in code.co_names
            value = sys.modules.get(name) if is_local else None
        if value is not None:
            yield str(name), value
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _referred_to(constant, scope)
        else:
            yield "", constant

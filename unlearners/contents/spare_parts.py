"""What an estimator holds beyond what its recipe makes, and no test of its answers can see."""

import inspect
import re
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from typing import Any

from unlearners.contents.erasure import Erasure
from unlearners.contents.harmless import is_harmless
from unlearners.contents.parts import is_array, is_estimator, is_fitted, parts
from unlearners.learners.estimator import Fitted

_SET_BY_VALIDATION = {"feature_names_in_", "n_features_in_"}
_FITTED_IN_PLACE = {"steps", "transformer_list"}
_LONGEST_SETTING = 64


def count_spare_parts(model: Fitted, erasure: Erasure) -> int:
    return sum(not is_harmless(*each) for each in spare_parts(model.estimator, erasure.retrained))


def spare_parts(estimator: Any, retrained: Any) -> Iterator[tuple[str, Any]]:
    """By name: attributes that were added, and data or fitted models left among the settings."""
    usual = {(type(owner), name) for owner, name, _ in _attributes(retrained)}
    usually_full = {
        (type(owner), name) for owner, name, value in _attributes(retrained) if _is_full(value)
    }
    for owner, name, value in _attributes(estimator):
        place = type(owner), name
        if place in usually_full or name in _SET_BY_VALIDATION or name in _FITTED_IN_PLACE:
            continue
        if is_estimator(owner) and name in _settings(owner):
            if _is_full(value):
                yield name, value
        elif place not in usual and name not in _assigned(owner.__class__):
            yield name, value
    for owner in filter(is_fitted, parts(estimator)):
        yield from (("", member) for member in _unheard(owner))


def _attributes(estimator: Any) -> Iterator[tuple[Any, str, Any]]:
    for part in parts(estimator):
        if not (inspect.isclass(part) or inspect.isroutine(part) or is_array(part)):
            yield from ((part, *each) for each in getattr(part, "__dict__", {}).items())


def _settings(estimator: Any) -> set[str]:
    return _arguments(estimator.__class__) | set(vars(estimator).get("_other_params", ()))


@cache
def _arguments(kind: type) -> set[str]:
    made_by = (vars(base)["__init__"] for base in kind.__mro__[:-1] if "__init__" in vars(base))
    return {name for each in made_by for name in inspect.signature(each).parameters}


def _is_full(value: object) -> bool:
    numbers = 0
    for part in parts(value):
        numbers += isinstance(part, float)
        if is_array(part) or is_fitted(part) or numbers > _LONGEST_SETTING:
            return True
    return False


@cache
def _assigned(kind: type) -> set[str]:
    """Some attributes are set only for some data, so one retrained model need not have them."""
    names = set()
    for base in kind.__mro__:
        with suppress(OSError, TypeError):
            names.update(re.findall(r"self\.(\w+)", inspect.getsource(base)))
    return names


def _unheard(ensemble: Any) -> list[Any]:
    """Members that have no vote."""
    held = vars(ensemble)
    if "named_estimators_" not in held:
        return []
    named = [each for each in held["named_estimators_"].values() if is_estimator(each)]
    unheard = [each for each in named if not any(each is used for used in held["estimators_"])]
    if held.get("weights") is not None:
        weighted = zip(held["named_estimators_"].values(), held["weights"], strict=False)
        unheard += [each for each, weight in weighted if not weight and is_estimator(each)]
    return unheard

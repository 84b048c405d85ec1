"""Which methods are tuned, and over what."""

from dataclasses import dataclass, replace
from inspect import signature
from typing import Any

from pydantic import ValidationError

from audit.common.errors import Faults, InputError, listed
from audit.config.audit_file import validated
from audit.config.settings import AuditFile
from audit.jobs.context import Setup
from audit.jobs.method_spec import MethodSpec
from audit.jobs.stand_ins import StandIns
from unlearners import Custom
from unlearners.methods.base.search_space import Range, SearchSpace

_DECIDING = {"reference", "epsilon", "delta", "noise", "largest_request"}


@dataclass(frozen=True)
class Search:
    spec: MethodSpec
    """As the audit file gives it, with its open settings still open."""
    space: SearchSpace
    trials: int

    def at(self, values: dict[str, Any]) -> MethodSpec:
        """Raises `ValidationError` for values that the method does not take."""
        return replace(self.spec, method=self.spec.method.with_settings(values))


def searches(
    settings: AuditFile, specs: list[MethodSpec], setup: Setup, for_file: bool
) -> list[Search]:
    """A setting that the file gives stays, unless the file also says to search it."""
    names, trials = [spec.name for spec in specs], settings.audit.tune
    if not trials:
        if settings.search:
            raise InputError("[search] is set, but audit.tune is not; set tune = 24, or remove it")
        return []
    faults = Faults(
        f"[search.{name}] is set, but audit.methods does not list {name!r}; add it or remove that"
        for name in settings.search
        if name not in names
    )
    found = []
    for spec in specs:
        given, declared = settings.methods.get(spec.name, {}), SearchSpace()
        for key, values in settings.search.get(spec.name, {}).items():
            with faults.gathered():
                declared[key] = _values(values, "search", spec.name, key)
        usual = spec.method.search_space(setup.learner)
        search = Search(spec, {k: v for k, v in usual.items() if k not in given} | declared, trials)
        faults += [
            f"search.{spec.name}.{key}: {fault}"
            for key in declared
            if (fault := _fault(search, key))
        ]
        found += [search] if search.space else []
    faults.raise_any()
    if for_file or not setup.split.forgotten.any():  # Nothing will be tuned.
        return found
    if not found:
        raise InputError(
            "audit.tune is set, but no method has a setting left to tune; declare some under "
            "[search.NAME], or remove it"
        )
    Faults(StandIns(setup).faults()).raise_any()
    return found


def _values(given: object, *section: str) -> Range | list[Any]:
    if isinstance(given, dict):
        return validated(Range, given, *section)
    if not (isinstance(given, list) and given) or None in given:
        raise InputError(
            f"{'.'.join(section)} = {given!r:.80}: give a list of values to choose from, or a "
            "range such as { low = 0.01, high = 1.0, log = true }"
        )
    return given


def _fault(search: Search, key: str) -> str | None:
    values, method = search.space[key], search.spec.method
    known = {name for name, field in type(method).model_fields.items() if not field.exclude}
    if key in _DECIDING & known:
        return "it decides what the method is judged against or claims; set it under [methods]"
    if isinstance(method, Custom) and key not in known - {"arguments"}:
        function = getattr(method.function, "load", lambda: method.function)()
        try:
            signature(function).bind(*range(4), **method.arguments | {key: None})
        except TypeError:
            return "the function has no such argument; add it there, or remove it here"
    elif key not in known:
        return (
            f"there is no such setting; there are {listed(sorted(known - _DECIDING), 20) or 'none'}"
        )
    ends = [values.low, values.high] if isinstance(values, Range) else values
    for value in ends:
        try:
            found = search.at({key: value}).settings.get(key)
        except ValidationError as error:
            if (first := error.errors()[0])["loc"]:  # Else it may suit other values of the rest.
                return f"{value!r} cannot be used: {first['msg'].replace('Input', 'it')}"
            continue
        if isinstance(values, Range) and type(found) is int and not values.is_whole:
            return "it takes whole numbers; write low and high without a decimal point"
    return None

"""The methods that an audit file names, with their settings."""

from inspect import signature
from typing import Any

from audit.common.errors import Faults, InputError
from audit.common.hashing import digest
from audit.config.audit_file import validated
from audit.config.settings import AuditFile
from audit.jobs.context import Setup
from audit.jobs.method_spec import MethodSpec
from audit.user_code.loading import CodeFinder, UserCode
from reports.findings import CONTROL
from unlearners import METHODS, Custom
from unlearners.tasks import TASKS


def method_specs(settings: AuditFile, find: CodeFinder) -> list[MethodSpec]:
    """The control first, whether or not the file lists it."""
    listed = [CONTROL, *(settings.audit.methods or [*_usual(settings), *settings.methods])]
    named = {name_of(each): each for each in listed}
    faults = Faults(
        f"[methods.{name}] is set, but audit.methods does not list {name!r}; add it or remove that"
        for name in settings.methods
        if name not in named
    )
    if len({each for each in listed if callable(each)}) > sum(map(callable, named.values())):
        faults.append("audit.methods has two functions of one name; name them under [methods]")
    found = []
    for name, reference in named.items():
        with faults.gathered():
            found.append(_spec(name, {"method": reference} | settings.methods.get(name, {}), find))
    faults.raise_any()
    return found


def serving(specs: list[MethodSpec], settings: AuditFile, setup: Setup) -> list[MethodSpec]:
    """Without the default methods that cannot serve this model. One that was named must."""
    if settings.audit.methods:
        return specs
    given = setup.learner, setup.untrained, setup.request
    return [s for s in specs if s.name in settings.methods or not s.method.refusals(*given)]


def name_of(method: object) -> str:
    if not isinstance(method, str):
        return str(getattr(method, "__name__", type(method).__name__))
    return method.lower() if method.lower() in METHODS else method


def _usual(settings: AuditFile) -> list[str]:
    if settings.learner.reads_table:
        return ["retrain"]
    if settings.learner.pretrained is not None:
        return ["retrain", "finetune"]
    return [
        *TASKS[settings.data.task].default_methods,
        *(["pruning"] if settings.forget.classes else []),
    ]


def _spec(name: str, options: dict[str, Any], find: CodeFinder) -> MethodSpec:
    kind = options.pop("method")
    is_own = callable(kind) or ":" in str(kind)
    if name.lower() in METHODS and (is_own or name_of(kind) != name):
        raise InputError(f"{name!r} is the name of a built-in method; give yours another name")
    if is_own:
        function = find(kind)
        method = _custom(name, function, options)
        # An object's name is all that tells it from another under the same cache key.
        code = function.name, function.sha256, name if callable(kind) else None
        return MethodSpec(name, method, digest(code))
    if name_of(kind) not in METHODS:
        raise InputError(
            f"audit.methods: there is no method {kind!r}; choose from {', '.join(METHODS)}, or "
            'name your own as "file.py:function"'
        )
    return MethodSpec(
        name, validated(METHODS[name_of(kind)], options, "methods", name), name_of(kind)
    )


def _custom(name: str, function: UserCode, options: dict[str, Any]) -> Custom:
    """Settings that are not ours go to the function, which must take them."""
    ours = sorted(set(Custom.model_fields) - {"function", "arguments"})
    arguments = {key: options.pop(key) for key in list(options) if key not in ours}
    try:
        signature(function.load()).bind(*range(4), **arguments)
    except TypeError as error:
        raise InputError(
            f"{function.name} cannot be called with a model, three loaders and the settings under "
            f"[methods.{name}]: {error}. Our own settings there are {', '.join(ours)}"
        ) from error
    given = options | {"function": function, "arguments": arguments}
    return validated(Custom, given, "methods", name)

"""Reading an audit file, and saying in its own terms what is wrong with it."""

import tomllib
from collections.abc import Mapping
from difflib import get_close_matches
from inspect import isclass
from pathlib import Path
from typing import Any, TypeVar, get_args

from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails

from audit.common.errors import InputError
from audit.common.files import Location, read_text
from audit.config.settings import AuditFile

M = TypeVar("M", bound=BaseModel)

Source = Location | Mapping[str, Any] | AuditFile
"""An audit file, or its content, whose paths are then relative to the working folder."""


def open_settings(source: Source) -> tuple[AuditFile, Path]:
    """With the folder from which its paths start."""
    if isinstance(source, Mapping):
        source = validated(AuditFile, source)
    if isinstance(source, AuditFile):
        return source, Path.cwd()
    return read_audit_file(Path(source)), Path(source).parent


def ledger_path(settings: AuditFile, base: Path) -> Path:
    if settings.forget.ledger is None:
        raise InputError(
            'the audit file names no ledger; under [forget], set ledger = "erasures.db"'
        )
    return base / settings.forget.ledger.expanduser()


def read_audit_file(path: Path) -> AuditFile:
    return validated(AuditFile, read_toml(path))


def read_toml(path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(read_text(path))
    except tomllib.TOMLDecodeError as error:
        raise InputError(
            f"{path} is not valid TOML: {error}. Text needs straight quotes, numbers a decimal "
            "point, and a Windows path single quotes"
        ) from error


def validated(model: type[M], content: Mapping[str, Any], *section: str) -> M:
    try:
        return model.model_validate(content)
    except ValidationError as error:
        raise InputError(*(_fault(model, each, section) for each in error.errors())) from error


def _fault(model: type[BaseModel], error: ErrorDetails, section: tuple[str, ...]) -> str:
    known: list[str] = []
    keys: list[str] = []
    for part in error["loc"]:
        if (
            not isinstance(part, str) or "[" in part or part in ("str", "callable")
        ):  # A list's index, or a branch of a union.
            break
        keys.append(part)
        known = [name for name, field in model.model_fields.items() if not field.exclude]
        if part in known:
            kind = model.model_fields[part].annotation
            nested = (k for k in (kind, *get_args(kind)) if isclass(k) and issubclass(k, BaseModel))
            model = next(nested, model)
    key = ".".join([*section, *keys])
    if error["type"] == "missing":
        return f"{key} is missing; add it"
    if error["type"] == "extra_forbidden":
        if close := get_close_matches(keys[-1].lower(), known, 1):
            return f"{key} is not a setting; did you mean {close[0]}?"
        return f"{key} is not a setting; here there are {', '.join(known) or 'none'}"
    message = error["msg"].removeprefix("Value error, ").replace("Input should", "it should")
    given = "" if isinstance(error["input"], dict) else f" = {error['input']!r:.80}"
    return f"{key}{given}: {message}"

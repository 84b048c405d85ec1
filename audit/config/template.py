"""The audit file that a user starts from."""

from importlib.resources import files
from os import PathLike
from pathlib import Path

from audit.common.errors import InputError


def init(path: str | PathLike[str] = "audit.toml") -> None:
    """Write a commented audit file that runs as it is. Never overwrites a file."""
    try:
        with Path(path).open("xb") as file:
            file.write((files("audit.config") / "template.toml").read_bytes())
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror}; choose another name") from error

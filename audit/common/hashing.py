"""SHA-256 of settings, arrays and source code."""

import json
from collections.abc import Iterable
from functools import cache
from hashlib import file_digest, sha256
from importlib.resources import files
from pathlib import Path

import numpy as np

PACKAGES = ("attacks", "audit", "reports", "unlearners")

Stamp = tuple[int, int, int, int]


def digest(*parts: object) -> str:
    """Of JSON values and arrays, nested in any way."""
    return sha256(json.dumps(parts, sort_keys=True, default=_of_array).encode()).hexdigest()


def _of_array(array: np.typing.NDArray[np.generic]) -> list[object]:
    content = np.ascontiguousarray(array).reshape(-1).view(np.uint8)
    return [array.dtype.str, array.shape, sha256(content.data).hexdigest()]


def digest_files(paths: Iterable[Path]) -> str:
    def one(path: Path) -> str:
        with path.open("rb") as file:
            return file_digest(file, "sha256").hexdigest()

    return digest([one(path) for path in paths])


def stamp(path: Path) -> Stamp | None:
    """Changes whenever the file is written, even back to what it was, and costs no reading."""
    try:
        found = path.stat()
    except FileNotFoundError:
        return None
    return found.st_ino, found.st_size, found.st_mtime_ns, found.st_ctime_ns


@cache
def digest_source(*packages: str) -> str:
    folders = (Path(str(files(package))) for package in packages)
    return digest_files(path for folder in folders for path in sorted(folder.rglob("*.py")))

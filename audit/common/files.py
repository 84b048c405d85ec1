"""Reading and writing the files that a user names. Each fault is an `InputError`."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from hashlib import file_digest
from pathlib import Path
from tempfile import TemporaryFile

from audit.common.errors import InputError

Location = str | os.PathLike[str]

ENCODING = "utf-8-sig"


@contextmanager
def reading(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror or error}") from error
    except UnicodeDecodeError as error:
        raise InputError(f"{path} is not UTF-8 text; save it as UTF-8") from error


def read_text(path: Path) -> str:
    with reading(path):
        return path.read_text(ENCODING)


def text_lines(path: Path, encoding: str | None) -> Iterator[str]:
    """Of a table or a list, each with its line ending."""
    with reading(path), path.open(encoding=encoding or ENCODING, newline="") as file:
        try:
            # Each of several joined files may begin with a byte-order mark.
            yield from (line.removeprefix("\ufeff") for line in file)
        except UnicodeError as error:
            raise not_text(path, encoding) from error


def not_text(path: Path, encoding: str | None) -> InputError:
    return InputError(
        f"{path} is not {encoding or 'UTF-8'} text; save it as "
        'CSV in UTF-8. An audit file can also name the encoding, such as "cp1252" or "utf-16", in '
        "data.encoding or forget.encoding"
    )


def read_bytes(path: Path) -> bytes:
    with reading(path):
        return path.read_bytes()


def sha256_of(path: Path) -> str:
    with reading(path), path.open("rb") as file:
        return file_digest(file, "sha256").hexdigest()


def prepare(out: Path) -> None:
    """Find out before any work whether the results can be written."""
    try:
        out.mkdir(parents=True, exist_ok=True)
        TemporaryFile(dir=out).close()
    except OSError as error:
        raise InputError(f"cannot write to the folder {out}: {error.strerror}") from error


def write_new(path: Path, content: bytes, mode: int = 0o666) -> None:
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with open(path, "xb", opener=lambda name, flags: os.open(name, flags, mode)) as file:
            file.write(content)
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror}; choose another place") from error

"""Writing files whole and in private, and leaving no temporary one that `purge` cannot find."""

import os
import re
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from uuid import uuid4

from platformdirs import user_cache_path

PRIVATE, ORDINARY = 0o600, 0o666
"""Modes of a new file, before the umask."""
TEMPORARY = "temporary"
"""The cache's folder of links, one to each temporary file or folder, wherever that is."""
TEMPORARY_NAME = re.compile(r"\.unlearn-audit-[0-9a-f]{32}\.part")


def cache_folder() -> Path:
    return Path(os.environ.get("UNLEARN_AUDIT_CACHE") or user_cache_path("unlearn-audit"))


def place(folder: str) -> Path:
    return cache_folder().expanduser().absolute() / folder


def make_private_folder(folder: Path) -> None:
    """With those on the way to it. One that exists is its owner's, and stays as it is."""
    for each in reversed([folder, *folder.parents]):
        if not each.is_dir():
            each.mkdir(mode=0o700, exist_ok=True)


def write_whole(path: Path, content: bytes | bytearray, mode: int = PRIVATE) -> None:
    """A reader sees all of the file or none of it, whoever else writes and whenever we die."""
    with temporary(path.parent) as part:
        part.touch(mode, exist_ok=False)
        part.write_bytes(content)
        part.replace(path)


@contextmanager
def temporary(folder: Path) -> Iterator[Path]:
    """A free name in the folder. What gets that name is removed afterwards, or else by `purge`."""
    path = folder.absolute() / f".unlearn-audit-{uuid4().hex}.part"
    note = place(TEMPORARY) / path.name
    with suppress(OSError):  # Writing a report needs no cache.
        make_private_folder(note.parent)
        note.symlink_to(path)
    try:
        yield path
    finally:
        if path.is_dir():
            shutil.rmtree(path)
        path.unlink(missing_ok=True)
        with suppress(OSError):
            note.unlink()

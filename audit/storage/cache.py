"""Finished jobs, stored under a hash of all that decided them."""

import zlib
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray
from safetensors.numpy import load_file, save

from audit.common.errors import InputError
from audit.common.hashing import Stamp, stamp
from audit.storage.files import cache_folder as cache_folder
from audit.storage.files import make_private_folder
from audit.storage.files import write_whole as write_whole

Arrays = dict[str, NDArray[Any]]

_FIELD, _BLANK = "unlearn-audit crc32", "00000000"
_MARK = f'{{"__metadata__":{{"{_FIELD}":"'.encode()
_START = 8 + len(_MARK)
"""Of the checksum. A safetensors file begins with the length of its header, in eight bytes."""
_END = _START + len(_BLANK)


class Results(Protocol):
    """Of finished jobs, by their keys."""

    def __getitem__(self, key: str, /) -> Arrays: ...


class Cache:
    """Private to its user: it holds models trained on the forgotten data, and their outputs."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder.expanduser().absolute() / "runs"
        self._intact: dict[str, Stamp] = {}
        try:
            make_private_folder(self.folder)
        except OSError as error:
            raise InputError(
                f"cannot keep the cache in {folder}: {error.strerror}; set UNLEARN_AUDIT_CACHE"
            ) from error

    def __contains__(self, key: str) -> bool:
        """A damaged file counts as absent, and its job is run again. Each is checked once."""
        if (found := stamp(self._path(key))) is None:
            return False
        if self._intact.get(key) != found and not is_intact(self._path(key)):
            return False
        self._intact[key] = found
        return True

    def __getitem__(self, key: str) -> Arrays:
        if key not in self:
            raise OSError(f"{self._path(key)} is missing or damaged")
        return load_file(self._path(key))

    def __setitem__(self, key: str, arrays: Mapping[str, NDArray[Any]]) -> None:
        write_arrays(self._path(key), {name: np.ascontiguousarray(a) for name, a in arrays.items()})

    def _path(self, key: str) -> Path:
        return self.folder / f"{key}.safetensors"


def write_arrays(path: Path, arrays: Arrays) -> None:
    """As safetensors, with a checksum of the file's name and of all its other bytes."""
    content = bytearray(save(arrays, {_FIELD: _BLANK}))
    checksum = zlib.crc32(memoryview(content)[_END:], _checksum_of_start(path, content))
    content[_START:_END] = b"%08x" % checksum
    write_whole(path, content)


def is_intact(path: Path) -> bool:
    with path.open("rb") as file:
        start = file.read(_END)
        checksum = _checksum_of_start(path, start)
        while block := file.read(1 << 20):
            checksum = zlib.crc32(block, checksum)
    return start[_START:] == b"%08x" % checksum


def is_marked(start: bytes) -> bool:
    """Whether a file that begins so was written by `write_arrays`."""
    return start[8:_START] == _MARK


def _checksum_of_start(path: Path, content: bytes | bytearray) -> int:
    return zlib.crc32(path.name.encode() + content[:_START])

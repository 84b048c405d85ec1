"""Trying a user's code: which model files it reads, with all that it writes put back afterwards."""

import bz2
import gzip
import lzma
import os
import shutil
import sys
import sysconfig
import threading
import zlib
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from pkgutil import resolve_name
from tempfile import TemporaryDirectory
from typing import Any
from unittest.mock import patch

_ENDINGS = {".pt", ".pth", ".ckpt", ".safetensors", ".npy", ".npz", ".pkl", ".joblib", ".skops"}
_BOOSTERS = b'{"learner"', b"{L\x00", b"tree\nversion", b"CBM1"
"""How the files of XGBoost (two), LightGBM and CatBoost begin."""
_BEGINNINGS = (
    *(b"\x80" + bytes([protocol]) for protocol in range(2, 6)),  # pickle
    b"PK\x03\x04",  # torch, NumPy and skops archives
    b"\x93NUMPY",
    *_BOOSTERS,
)
_COMPRESSED: dict[bytes, Callable[[Path], Any]] = {
    b"\x1f\x8b": gzip.open,
    b"BZh": bz2.open,
    b"\xfd7zXZ": lzma.open,
    b"]\x00\x00": lzma.open,
}
_NATIVE = {
    "safetensors.safe_open": (0, "filename", False),
    "safetensors.torch.safe_open": (0, "filename", False),
    "safetensors.torch.serialize_file": (1, "filename", True),
    "torch.serialization._open_zipfile_writer": (0, "name_or_buffer", True),
    "xgboost.Booster.load_model": (1, "fname", False),
    "xgboost.Booster.save_model": (1, "fname", True),
    "lightgbm.Booster.__init__": (3, "model_file", False),
    "lightgbm.Booster.save_model": (1, "filename", True),
    "catboost.CatBoost.load_model": (1, "fname", False),
    "catboost.CatBoost.save_model": (1, "fname", True),
}
"""Functions that open a file unseen by Python: the path's place and name, and if they write."""

_watching = threading.local()


def is_installed(path: Path) -> bool:
    folders = (Path(sysconfig.get_path(name)) for name in ("stdlib", "purelib", "platlib"))
    return any(path.resolve().is_relative_to(each.resolve()) for each in folders)


def is_model_file(path: Path) -> bool:
    start = _start(path)
    return start is not None and (path.suffix.lower() in _ENDINGS or start.startswith(_BEGINNINGS))


def is_booster_file(path: Path) -> bool:
    return (_start(path) or b"").startswith(_BOOSTERS)


def _start(path: Path) -> bytes | None:
    """The first bytes of a file, under any compression that joblib or pandas gives a pickle."""
    start = None
    with suppress(OSError, ValueError, EOFError, zlib.error, lzma.LZMAError):
        if path.is_file():
            with path.open("rb") as file:
                start = file.read(1024)
            for magic, opened in _COMPRESSED.items():
                if start.startswith(magic):
                    with opened(path) as file:
                        return bytes(file.read(16))
            return zlib.decompressobj().decompress(start, 16) or start
    return start


@dataclass
class FileWatch:
    folder: Path | None
    """For copies of the files that are overwritten, if those are to be put back."""
    read: set[Path] = field(default_factory=set)
    """Model files that a call read without having written them itself."""
    opened: set[Path] = field(default_factory=set)
    """Likewise, files of any kind but code."""
    reloaded: Counter[Path] = field(default_factory=Counter)
    """In how many calls each file was written and then read."""
    _reread: set[Path] = field(default_factory=set)
    _written: set[Path] = field(default_factory=set)
    _copies: dict[Path, Path | None] = field(default_factory=dict)

    @contextmanager
    def call(self) -> Iterator[None]:
        _listen()
        self._written.clear()
        self._reread.clear()
        with ExitStack() as stack:
            stack.callback(self.reloaded.update, self._reread)
            for name, how in _NATIVE.items():
                if sys.modules.get(name.partition(".")[0]):
                    stack.enter_context(patch(name, _noting(resolve_name(name), *how)))
            _watching.watch = self
            stack.callback(setattr, _watching, "watch", None)
            yield

    def note(self, path: Path, writes: bool) -> None:
        if path.suffix in (".py", ".pyc") or "__pycache__" in path.parts or is_installed(path):
            return
        if not writes:
            if path in self._written:
                self._reread.add(path)
            elif path.is_file():
                self.opened.add(path)
                if is_model_file(path):
                    self.read.add(path)
            return
        self._written.add(path)
        if self.folder is None:
            return
        if path not in self._copies and path.is_file():
            self._copies[path] = Path(shutil.copy2(path, self.folder / str(len(self._copies))))
        elif not path.exists():
            self._copies.setdefault(path, None)

    def undo(self) -> None:
        for path, copy in self._copies.items():
            if copy:
                path.parent.mkdir(parents=True, exist_ok=True)
                shutil.copy2(copy, path)
            elif path.is_file():
                path.unlink()


@contextmanager
def watching_files() -> Iterator[FileWatch]:
    """A checkpoint that a trial left would replace the user's, or be resumed from."""
    with TemporaryDirectory() as folder:
        watch = FileWatch(Path(folder))
        try:
            yield watch
        finally:
            watch.undo()


def _note(name: object, writes: bool) -> None:
    watch = getattr(_watching, "watch", None)
    if watch and isinstance(name, str | bytes | os.PathLike):
        _watching.watch = None  # Noting opens files too.
        try:
            watch.note(Path(os.fsdecode(name)).resolve(), writes)
        finally:
            _watching.watch = watch


def _noting(
    function: Callable[..., Any], place: int, keyword: str, writes: bool
) -> Callable[..., Any]:
    def noted(*arguments: object, **keywords: object) -> Any:
        _note(arguments[place] if len(arguments) > place else keywords.get(keyword), writes)
        return function(*arguments, **keywords)

    return noted


@cache
def _listen() -> None:
    """Once, since a hook cannot be removed."""

    def hook(event: str, arguments: tuple[Any, ...]) -> None:
        if event == "open":
            _note(arguments[0], bool(arguments[2] & (os.O_WRONLY | os.O_RDWR)))
        elif event == "sqlite3.connect":
            _note(arguments[0], False)
        elif event == "os.rename":
            _note(arguments[0], True)
            _note(arguments[1], True)
        elif event == "os.remove" and arguments[1] == -1:  # Else it is relative to another folder.
            _note(arguments[0], True)

    sys.addaudithook(hook)

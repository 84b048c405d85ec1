"""The user's files as they were hashed, and whether the code that ran is still that."""

import sys
import traceback
from collections.abc import Iterable
from dataclasses import dataclass, field
from hashlib import sha256
from importlib.machinery import SourceFileLoader
from pathlib import Path
from types import CodeType

from audit.common.errors import InputError
from audit.common.files import reading, sha256_of
from audit.common.hashing import Stamp, digest, stamp
from audit.user_code.imports import loaded_modules, sources
from audit.user_code.libraries import is_own, versions

PRIVATE = "_user_code_"
"""How the module of a file that an audit file names is called."""

_compiled: dict[Path, str] = {}
"""The SHA-256 of each of the user's files, as this process last compiled it."""
_loaded_by: dict[Path, set[Path]] = {}
"""What each of them has loaded since, by whatever means."""
_get_code = SourceFileLoader.get_code


@dataclass(frozen=True)
class Snapshot:
    sha256: str = ""
    """Of the source files, and the versions of the libraries that they import."""
    modules: dict[Path, str] = field(default_factory=dict)
    names: frozenset[str] = frozenset()
    stamps: dict[Path, Stamp | None] = field(default_factory=dict)
    read: dict[Path, str] = field(default_factory=dict)
    """The files that the code may read at any moment, so that they must not change at all."""

    @classmethod
    def of(cls, path: Path | None, depends: list[Path], others: Iterable[Path] = ()) -> "Snapshot":
        stamps = {file: stamp(file) for file in depends}
        read = {file: sha256_of(file) for file in depends}
        if path is None:
            return cls(stamps=stamps, read=read)
        with reading(path):
            found = sources(path, [*others, *(file for file in depends if file.suffix == ".py")])
        stamps = {file: stamp(file) for file in found} | stamps
        modules = {file: sha256_of(file) for file in sorted(found)}
        names = frozenset(name for imports in found.values() for name in imports.names)
        parts: list[object] = [digest(list(modules.values())), versions(names)]
        if any(imports.prefixes for imports in found.values()):  # Renaming changes what is meant.
            parts.append([file.name for file in modules])
        # What is not compiled by `_noted_code` can be checked only on the disk.
        if any(imports.runs_files or not is_own(file) for file, imports in found.items()):
            read = modules | read
        return cls(digest(*parts), modules, names, stamps, read)

    def unhashed(self) -> set[Path]:
        """The user's files that these have loaded in a way that their text does not show."""
        real = self._real
        loaded = {each for file in real for each in _loaded_by.get(file, ())}
        return {file for file in loaded - real if file.is_file()}

    def check_unchanged(self) -> None:
        """Saving a module does no harm to a process that has loaded it already."""
        for file, expected in self.modules.items():
            if _compiled.get(file.resolve(), expected) != expected:
                raise changed(file)
        for file in self.read:
            if stamp(file) != self.stamps[file]:
                raise changed(file)

    def unload(self) -> None:
        """So that they are imported afresh, and no namesake from elsewhere stands in for them."""
        real = self._real
        for name, file in loaded_modules().items():
            is_meant = file.resolve() in real or name.partition(".")[0] in self.names
            if is_meant and name != "__main__" and not name.startswith(PRIVATE):
                del sys.modules[name]
        for file in real:
            _compiled.pop(file, None)

    @property
    def _real(self) -> set[Path]:
        return {file.resolve() for file in self.modules}


def changed(file: Path) -> InputError:
    return InputError(
        f"{file} was saved while this command ran, and nothing was kept that may have come from "
        "the new version; run the command again"
    )


def watch_imports() -> None:
    """From now on the user's modules are compiled from source, and noted.

    Python trusts a .pyc file whose source has the same size and was saved in the same second. A
    finder on `sys.meta_path` would miss the modules that are loaded by their path.
    """
    SourceFileLoader.get_code = _noted_code  # type: ignore[method-assign, assignment]


def _noted_code(loader: SourceFileLoader, fullname: str) -> CodeType | None:
    path = Path(loader.path).absolute()
    if not is_own(path):
        return _get_code(loader, fullname)
    source, path = path.read_bytes(), path.resolve()
    if (found := sha256(source).hexdigest()) != _compiled.get(path):
        _loaded_by.pop(path, None)
    _compiled[path] = found
    for frame, _ in traceback.walk_stack(sys._getframe(1)):
        if str(frame.f_globals.get("__name__")).startswith("audit."):
            break
        if (importer := Path(frame.f_code.co_filename).resolve()) in _compiled:
            _loaded_by.setdefault(importer, set()).add(path)
            break
    return loader.source_to_code(source, loader.path)

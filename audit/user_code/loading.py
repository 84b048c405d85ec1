"""A user's code: named in an audit file as `file.py:function`, or given as a Python object."""

import contextlib
import sys
import traceback
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from importlib.resources import files
from importlib.util import module_from_spec, spec_from_file_location
from pathlib import Path
from typing import Any
from uuid import uuid4

from audit.common.errors import InputError
from audit.common.hashing import PACKAGES, digest
from audit.user_code.snapshots import PRIVATE, Snapshot, watch_imports

_MOST_LOADS = 4
"""Loading a file may add folders to the path, and so imports to its hash."""

_loaded: dict[str, Snapshot] = {}
"""The state of the files from which each private module of this process was made."""
_revealed: dict[Path, set[Path]] = {}
"""For each named file, the modules that only loading it showed it to import."""


@dataclass(frozen=True)
class UserCode:
    """Stands for a function, and can be sent to a worker, which loads any file for itself."""

    name: str
    sha256: str
    """Of the file, all that it imports, and what else the user says it reads."""
    path: Path | None = None
    given: Any = None
    snapshot: Snapshot = field(default_factory=Snapshot, compare=False, repr=False)

    def __call__(self, *arguments: object, **keywords: object) -> Any:
        function = self.load()
        with self.blamed():
            return function(*arguments, **keywords)

    @contextmanager
    def blamed(self) -> Iterator[None]:
        """An error inside is the user's, and is shown with their own part of the traceback."""
        try:
            yield
        except InputError:
            raise
        except (Exception, SystemExit) as error:
            raise InputError(f"{self.name} failed:\n{_trace(error)}") from None

    def load(self, copy: Path | None = None) -> Any:
        """Under a private name, with its folder last on the path, so that it shadows nothing.

        A node of a cluster first loads it from a `copy`, which then stands for the file.
        """
        if self.path is None:
            return self.given
        private = self._module
        if not self.is_loaded:
            self.snapshot.unload()
            _execute(copy or self.path, private)
            if copy is None:
                self.snapshot.check_unchanged()
            _loaded[private] = self.snapshot
        name = self.name.rpartition(":")[2]
        if not hasattr(sys.modules[private], name):
            raise InputError(f"{self.path} defines no {name!r}")
        return getattr(sys.modules[private], name)

    def unload(self) -> None:
        """The next use runs the file again, so that nothing is left of earlier calls."""
        sys.modules.pop(self._module, None)

    @property
    def is_loaded(self) -> bool:
        return self._module in sys.modules and _loaded.get(self._module) == self.snapshot

    @property
    def _module(self) -> str:
        return f"{PRIVATE}{digest(str(self.path), self.sha256)[:16]}"

    def check(self) -> None:
        """Call it before keeping a result under `sha256`: that must cover all the code that ran."""
        self.snapshot.check_unchanged()
        if unhashed := sorted(self.snapshot.unhashed()):
            raise InputError(
                *(
                    f"{self.name} loads {file} in a way that cannot be seen beforehand, so a "
                    "change in it would go unnoticed; add that file to audit.depends"
                    for file in unhashed
                )
            )


@dataclass(frozen=True)
class CodeFinder:
    base: Path
    depends: Sequence[Path] = ()
    cache_key: str | None = None
    """An object in memory cannot be hashed, so its results are reused only under such a key."""
    found: list[UserCode] = field(default_factory=list)
    starts_from: dict[Path, str] = field(default_factory=dict)
    """The learner's declared weights, with their hashes. Its code reads them wherever it runs."""

    def __call__(self, reference: object) -> UserCode:
        self.found.append(self._find(reference))
        return self.found[-1]

    def check(self) -> None:
        for code in self.found:
            code.check()

    def _find(self, reference: object) -> UserCode:
        if not isinstance(reference, str):
            name = getattr(reference, "__name__", type(reference).__name__)
            snapshot = Snapshot.of(None, self._depends)
            key = self._key(self.cache_key or uuid4().hex, snapshot)
            return UserCode(name, key, given=reference, snapshot=snapshot)
        file, _, name = reference.rpartition(":")
        path = (self.base / Path(file).expanduser()).resolve()
        if not path.is_file():
            raise InputError(f"{reference}: there is no file {path}")
        code = self._hashed(path, name)
        if code.is_loaded:
            code.load()
            return code
        # Whichever file loaded these first, this one must be seen to load them too.
        Snapshot(modules=dict.fromkeys(set().union(*_revealed.values()), "")).unload()
        if _revealed.pop(path, None):
            code = self._hashed(path, name)
        for _ in range(_MOST_LOADS):
            code.load()
            before, code = code, self._hashed(path, name)
            if code == before and (unhashed := code.snapshot.unhashed()):
                _revealed.setdefault(path, set()).update(unhashed)
                code = self._hashed(path, name)
            if code == before:
                break
        return code

    def _hashed(self, path: Path, name: str) -> UserCode:
        snapshot = Snapshot.of(path, self._depends, filter(Path.exists, _revealed.get(path, ())))
        for package in sorted(snapshot.names.intersection(PACKAGES)):
            if (hidden := path.with_name(f"{package}.py")).exists():
                raise InputError(f"{hidden} has the name of one of our packages; rename it")
        key = self._key(snapshot.sha256, snapshot)
        return UserCode(f"{path.name}:{name}", key, path, snapshot=snapshot)

    def _key(self, code: str, snapshot: Snapshot) -> str:
        return digest(code, [digest([snapshot.read[path]]) for path in self._depends])

    @property
    def _depends(self) -> list[Path]:
        return [(self.base / path).absolute() for path in self.depends]


def _execute(path: Path, private: str) -> None:
    watch_imports()
    if str(path.parent) not in sys.path:
        sys.path.append(str(path.parent))
    spec = spec_from_file_location(private, path)
    if spec is None or spec.loader is None:
        raise InputError(f"{path} is not a Python file")
    module = sys.modules[private] = module_from_spec(spec)
    try:
        spec.loader.exec_module(module)
    except (Exception, SystemExit) as error:
        del sys.modules[private]
        raise InputError(f"{path} failed on import:\n{_trace(error)}") from None


def _trace(error: BaseException) -> str:
    """Without our own frames, or those of the machinery between ours and the user's."""
    report = traceback.TracebackException.from_exception(error)
    ours = tuple(str(files(package)) for package in ("audit", "unlearners"))
    hidden = (*ours, "<frozen", contextlib.__file__)
    report.stack[:] = [frame for frame in report.stack if not frame.filename.startswith(hidden)]
    return "".join(report.format()).rstrip()

"""Running one job in a fresh process, among copies of the user's code and declared files."""

import atexit
import json
import os
import pickle
import re
import subprocess
import sys
import tempfile
import threading
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cache, cached_property
from hashlib import sha256
from pathlib import Path

import cloudpickle
import psutil

from audit.common.errors import Interrupted
from audit.replay import child, confinement
from audit.replay.child import Order, Result, Work
from audit.replay.installed import OUR_ROOT, devices, installed
from audit.storage.files import make_private_folder, temporary
from audit.user_code.imports import whole
from audit.user_code.loading import UserCode
from audit.user_code.snapshots import changed

_THREAD_SETTINGS = "OMP_NUM_THREADS", "MKL_NUM_THREADS", "OPENBLAS_NUM_THREADS"
_one_at_a_time = threading.Lock()


@dataclass(frozen=True)
class Sandbox:
    code: tuple[UserCode, ...]
    declared: tuple[Path, ...]
    """Files that the code may read."""
    private: tuple[Path, ...]
    """The data, the judged file and the like, which must be out of reach wherever they lie."""
    base: Path
    confines: bool
    libraries: tuple[str, ...]
    """Modules that are worth importing once for all jobs."""

    def run(self, job: Work, threads: int | None = None) -> Result:
        """With the threads that the environment gives, unless their number is given."""
        return self._run(job, threads, self._order)

    def run_in_place(self, job: Work) -> Result:
        """Unconfined and among the user's files, in a process that is otherwise the same."""
        order = Order(
            None, Path.cwd(), {}, [str(whole(each)) for each in sys.path], {}, os.getpid()
        )
        return self._run(job, None, lambda _: order)

    def _run(self, job: Work, threads: int | None, order: Callable[[Path], Order]) -> Result:
        warm_up(self.libraries, threads)
        with temporary(Path(tempfile.gettempdir())) as folder:
            make_private_folder(folder / child.INSIDE / "tmp")
            (folder / child.ORDER).write_bytes(pickle.dumps(order(folder / child.INSIDE)))
            with (folder / child.JOB).open("wb") as file:
                cloudpickle.dump(job, file)
            status = _complete(folder, threads)
            if not (folder / child.RESULT).exists():
                log = folder / child.LOG
                said = log.read_text(errors="replace")[-2000:] if log.exists() else ""
                raise Interrupted(
                    f"the replay's process ended with status {status}, as when memory runs out."
                    f"\n{said}".rstrip()
                )
            result: Result = pickle.loads((folder / child.RESULT).read_bytes())
            return result

    def _order(self, inside: Path) -> Order:
        """The copies keep their places, so paths from `__file__` or the working folder hold.

        What the code writes beside itself then stays in `inside`.
        """

        def copy_of(path: Path) -> Path:
            return inside.joinpath("files", *whole(path).parts[1:])

        for path, expected in self._modules.items():
            if sha256(source := path.read_bytes()).hexdigest() != expected:
                raise changed(path)
            make_private_folder(copy_of(path).parent)
            copy_of(path).write_bytes(source)
        for path in self.declared:
            # Code is known by its real path, and may lie behind a link.
            for link in {copy_of(path), copy_of(path.parent.resolve() / path.name)}:
                make_private_folder(link.parent)
                if not link.exists():
                    link.symlink_to(path.resolve())
        make_private_folder(copy_of(Path.cwd()))
        places = [each for entry in sys.path for each in (copy_of(Path(entry)), whole(entry))]
        scratch = dict.fromkeys(("TMPDIR", "HOME", "XDG_CACHE_HOME"), str(inside / "tmp"))
        return Order(
            self._access(inside) if self.confines and confinement.is_available() else None,
            copy_of(Path.cwd()),
            scratch if self.confines else {},
            [str(each) for each in places if each.exists()],
            {code.path: copy_of(code.path) for code in self.code if code.path},
            os.getpid(),
        )

    def _access(self, inside: Path) -> confinement.Access:
        readable = [*self._installed, *self._modules, *map(Path.resolve, self.declared)]
        secret = [path.resolve() for path in self.private if path.is_file()]
        return confinement.Access(readable, [OUR_ROOT], [inside, *devices()], secret)

    @cached_property
    def _installed(self) -> list[Path]:
        return installed([*self.private, self.base])

    @cached_property
    def _modules(self) -> dict[Path, str]:
        return {path: each for code in self.code for path, each in code.snapshot.modules.items()}


def warm_up(libraries: Sequence[str] = (), threads: int | None = None) -> None:
    """Returns at once; the imports go on beside this process's work."""
    with _one_at_a_time:
        _tell(_server(threads), ["audit.replay.job", *libraries])


def anticipate(audit_file: Path, model: Path) -> None:
    """Start on the imports before this process has made its own. A wrong guess only costs time."""
    with suppress(OSError):
        if re.search(rb"\.py:|estimator", audit_file.read_bytes()):
            has_receipt = (model.parent / f"{model.name}.receipt.json").exists()
            warm_up(threads=1 if has_receipt else None)


_Server = subprocess.Popen[str]


def _server(threads: int | None) -> _Server:
    limits = dict.fromkeys(_THREAD_SETTINGS, str(threads)) if threads else {}
    # Under pytest this names the running test.
    environment = {k: v for k, v in os.environ.items() if not k.startswith("PYTEST_")} | limits
    running = _servers().get(threads)
    if running and (running[0] != environment or running[1].poll() is not None):
        _stop(threads)
    if threads not in _servers():
        # No folder of the user's is on its path, so that it imports none of their code.
        paths = (each for each in sys.path if each.endswith(("site-packages", "dist-packages")))
        own = environment | {"PYTHONPATH": os.pathsep.join([str(OUR_ROOT), *paths])}
        command, pipe = [sys.executable, "-P", "-m", child.__name__], subprocess.PIPE
        process = subprocess.Popen(
            command, stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL, env=own, text=True
        )
        _servers()[threads] = environment, process
    return _servers()[threads][1]


@cache
def _servers() -> dict[int | None, tuple[dict[str, str], _Server]]:
    """Libraries read the number of threads when they are imported, so each has its own."""
    atexit.register(_stop_all)
    return {}


def _stop_all() -> None:
    for threads in list(_servers()):
        _stop(threads)


def _stop(threads: int | None) -> None:
    with suppress(psutil.Error, BrokenPipeError), _servers().pop(threads)[1] as server:
        trainings = psutil.Process(server.pid).children(recursive=True)
        server.kill()
        for each in trainings:
            each.kill()


def _tell(server: _Server, message: str | list[str]) -> None:
    print(json.dumps(message), file=server.stdin, flush=True)


def _complete(folder: Path, threads: int | None) -> str:
    with _one_at_a_time:
        server = _server(threads)
        assert server.stdout
        try:
            _tell(server, str(folder))
            return server.stdout.readline().strip() or "unknown"
        except BaseException:
            _stop(threads)
            raise

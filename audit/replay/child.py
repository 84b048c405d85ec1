"""The process that trains. It forks for each training, so libraries are imported only once.

It never holds a row or a user's code itself: each fork confines itself first, and only then reads
its own job.
"""

import json
import os
import pickle
import re
import signal
import subprocess
import sys
import tempfile
import threading
import time
import traceback
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path

import psutil

from audit.common.errors import InputError
from audit.replay.confinement import Access, confine

ORDER, LOG, INSIDE = "order", "log", "inside"
JOB, RESULT = f"{INSIDE}/job", f"{INSIDE}/result"

Work = Callable[[Mapping[Path, Path]], bytes]
"""Given the copies of the user's files, it makes a model's file."""

_OUT_OF_REACH = re.compile(
    "no such file|not found|does not exist|permission denied|not permitted|name resolution"
    "|(could not|cannot|can't|unable to|failed to) (open|connect|create)|No module named",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Order:
    access: Access | None
    working_folder: Path
    environment: dict[str, str]
    search_path: list[str]
    copies: dict[Path, Path]
    """That stand for the user's files."""
    owner: int
    """The process that waits for the result. The training ends with it."""


@dataclass(frozen=True)
class Result:
    content: bytes = b""
    is_confined: bool = False
    error: str | None = None
    """In full. It may quote a row."""
    is_out_of_reach: bool = False
    """Whether the error is that of a file or an address that could not be reached."""


def serve() -> None:
    """Each line is a list of modules to import, or a job's folder, which is answered."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the parent's to handle.
    answers = os.fdopen(os.dup(1), "w", buffering=1)
    os.dup2(2, 1)
    for line in sys.stdin:
        if isinstance(asked := json.loads(line), list):
            for name in asked:
                with suppress(Exception):  # The training reports it, if it matters.
                    import_module(name)
        elif sys.platform != "linux":  # Elsewhere the system's libraries do not survive a fork.
            print(subprocess.call([sys.executable, "-m", __spec__.name, asked]), file=answers)
        elif fork := os.fork():
            print(os.waitstatus_to_exitcode(os.waitpid(fork, 0)[1]), file=answers)
        else:
            answers.close()
            _train(Path(asked))


def _train(folder: Path) -> None:
    try:
        order: Order = pickle.loads((folder / ORDER).read_bytes())
        os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
        for stream in 1, 2:
            os.dup2(os.open(folder / LOG, os.O_WRONLY | os.O_APPEND | os.O_CREAT), stream)
        is_confined = order.access is not None and confine(order.access, folder)
        threading.Thread(target=_exit_with, args=(order.owner,), daemon=True).start()
        _enter(order)
        (folder / RESULT).write_bytes(pickle.dumps(_result(order, folder, is_confined)))
    except BaseException:
        traceback.print_exc()
    finally:
        _stop_workers()
        os._exit(0)


def _enter(order: Order) -> None:
    os.chdir(order.working_folder)
    os.environ.update(order.environment)
    tempfile.tempdir, sys.path[:], sys.argv[1:] = None, order.search_path, []
    sys.dont_write_bytecode = True
    # Forks would share the state of these generators, and pass for seeded.
    if "numpy.random" in sys.modules:
        sys.modules["numpy.random"].seed()
    if "torch" in sys.modules:
        sys.modules["torch"].default_generator.seed()


def _result(order: Order, folder: Path, is_confined: bool) -> Result:
    try:
        job: Work = pickle.loads((folder / JOB).read_bytes())
        return Result(job(order.copies), is_confined)
    except Exception as error:
        text = str(error) if isinstance(error, InputError) else traceback.format_exc()
        return Result(b"", is_confined, text, bool(_OUT_OF_REACH.search(text)))


def _stop_workers() -> None:
    """`os._exit` would leave a pool of joblib's behind."""
    if "joblib" in sys.modules or "multiprocessing" in sys.modules:
        with suppress(Exception):
            for worker in import_module("multiprocessing").active_children():
                worker.kill()


def _exit_with(owner: int) -> None:
    while psutil.pid_exists(owner):
        time.sleep(0.5)
    os._exit(1)


if __name__ == "__main__":
    # Under its own name, by which its classes are pickled.
    itself = import_module(__spec__.name)
    itself._train(Path(sys.argv[1])) if sys.argv[1:] else itself.serve()

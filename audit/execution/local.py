"""Where jobs run: one single-threaded process per core, or this process."""

import os
import signal
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import Executor, Future
from contextlib import contextmanager
from typing import Any, ParamSpec, TypeVar

from loky import ProcessPoolExecutor
from threadpoolctl import threadpool_limits

P = ParamSpec("P")
T = TypeVar("T")

ENVIRONMENT = {
    **dict.fromkeys(("OMP_NUM_THREADS", "MKL_NUM_THREADS", "OPENBLAS_NUM_THREADS"), "1"),
    # Otherwise glibc returns each large tensor to the system, and faults it in again a step later.
    **dict.fromkeys(("MALLOC_MMAP_THRESHOLD_", "MALLOC_TRIM_THRESHOLD_"), str(2**30)),
}

_shared: Any = None


def with_shared(function: Callable[..., T], *arguments: object) -> T:
    """Submit this to call `function` with the pool's shared value first."""
    return function(_shared, *arguments)


@contextmanager
def worker_pool(count: int, shared: object) -> Iterator[Executor]:
    """Results do not depend on `count`. No worker outlives the block, or a killed parent."""
    if count == 1:
        with _this_process(shared) as executor:
            yield executor
        return
    executor = ProcessPoolExecutor(
        count, initializer=_start, initargs=(shared, os.getpid()), env=ENVIRONMENT
    )
    try:
        yield executor
    finally:
        executor.shutdown(kill_workers=True)


def _start(shared: object, parent: int) -> None:
    global _shared
    _shared = shared
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the parent's to handle.
    threading.Thread(target=_exit_with, args=(parent,), daemon=True).start()


def _exit_with(parent: int) -> None:
    while os.getppid() == parent:
        time.sleep(0.5)
    os._exit(1)


class _Immediate(Executor):
    def submit(self, fn: Callable[P, T], /, *args: P.args, **kwargs: P.kwargs) -> Future[T]:
        future: Future[T] = Future()
        future.set_result(fn(*args, **kwargs))
        return future


@contextmanager
def _this_process(shared: object) -> Iterator[Executor]:
    import torch

    global _shared
    _shared, threads = shared, torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        with threadpool_limits(1):
            yield _Immediate()
    finally:
        _shared = None
        torch.set_num_threads(threads)

"""Filling the cache: each job that is missing is run once, after the job that it needs."""

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, Executor, Future, wait
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from itertools import islice
from typing import Any, Protocol, TypeVar

from loky import cpu_count

from audit.common.errors import AGAIN, Interrupted
from audit.execution.local import with_shared, worker_pool
from audit.jobs.context import Setup
from audit.jobs.job import Job
from audit.storage.cache import Cache

T = TypeVar("T")
Item = TypeVar("Item")

_SECONDS_BETWEEN_COUNTS = 5


class Progress(Protocol):
    def expect(self, activity: str, amount: int) -> None: ...

    def advance(self, activity: str, amount: int) -> None: ...


class Backend(Protocol):
    """Whoever runs the jobs: this machine's processes, or a cluster's nodes."""

    @property
    def size(self) -> int: ...

    def start(self, job: Job) -> Future[Any]: ...

    def finish(self, job: Job, future: Future[Any]) -> None:
        """Have the result in the cache, or raise the job's error."""


@dataclass(frozen=True)
class Store:
    """What a worker holds for the whole audit."""

    setup: Setup
    cache: Cache


@dataclass(frozen=True)
class Processes:
    executor: Executor
    size: int

    def start(self, job: Job) -> Future[None]:
        return self.executor.submit(with_shared, _compute, job)

    def finish(self, job: Job, future: Future[None]) -> None:
        future.result()


def _compute(store: Store, job: Job) -> None:
    arrays = job.compute(store.setup, store.cache)
    for code in store.setup.code:
        code.check()
    store.cache[job.key(store.setup)] = arrays


@dataclass(frozen=True)
class Runner:
    store: Store
    executor: Executor
    backend: Backend
    progress: Progress

    def ensure(self, jobs: Iterable[Job]) -> None:
        """Have these jobs' results in the cache."""
        setup, cache = self.store.setup, self.store.cache
        jobs = [job for job in jobs if job.key(setup) not in cache]
        wanted = [*filter(None, (job.needs(setup) for job in jobs)), *jobs]
        waiting = {key: job for job in wanted if (key := job.key(setup)) not in cache}
        for job in waiting.values():
            self.progress.expect(job.activity, job.size(setup))
        needs = {
            key: (first := job.needs(setup)) and first.key(setup) for key, job in waiting.items()
        }
        running: dict[Future[Any], str] = {}
        while waiting:
            free = (key for key in needs if needs[key] not in waiting)
            for key in list(islice(free, max(0, 2 * self.backend.size - len(running)))):
                running[self.backend.start(waiting[key])] = key
                del needs[key]
            done = wait(running, _SECONDS_BETWEEN_COUNTS, FIRST_COMPLETED).done
            for future in sorted(done, key=lambda each: each.exception() is not None):
                job = waiting.pop(running.pop(future))
                self.backend.finish(job, future)
                self.progress.advance(job.activity, job.size(setup))

    def map(
        self, activity: str, function: Callable[[Store, Item], T], items: Iterable[Item]
    ) -> list[T]:
        """Run a function of the stored results on this machine's workers."""
        items = list(items)
        self.progress.expect(activity, len(items))
        results = []
        for result in self.executor.map(partial(with_shared, function), items):
            results.append(result)
            self.progress.advance(activity, 1)
        return results


def worker_count(setup: Setup, wanted: int | None) -> int:
    return wanted or (1 if setup.device == "cuda" else int(cpu_count(only_physical_cores=True)))


@contextmanager
def running(
    store: Store, workers: int | None, progress: Progress, backend: Backend | None = None
) -> Iterator[Runner]:
    count = worker_count(store.setup, workers)
    try:
        with worker_pool(count, store) as executor:
            yield Runner(store, executor, backend or Processes(executor, count), progress)
    except BrokenExecutor as error:
        raise Interrupted(
            f"a worker died, perhaps for lack of memory. {AGAIN}, with fewer --workers"
        ) from error
    except OSError as error:
        raise Interrupted(f"{error}. {AGAIN}") from error

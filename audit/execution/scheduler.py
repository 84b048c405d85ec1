"""Filling the cache: each job that is missing is run once, after the jobs that it needs."""

from collections.abc import Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, Executor, Future, wait
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import islice
from typing import Any, Protocol

from loky import cpu_count

from audit.common.errors import AGAIN, Interrupted
from audit.execution.local import with_shared, worker_pool
from audit.execution.worker import Worker
from audit.jobs.context import Setup
from audit.jobs.job import Job
from audit.storage.cache import Cache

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
    """An audit's setup, and the cache of its results."""

    setup: Setup
    cache: Cache


@dataclass(frozen=True)
class Processes:
    executor: Executor
    size: int

    def start(self, job: Job) -> Future[None]:
        return self.executor.submit(
            with_shared, Worker.compute, job.key, job.work, job.makes_models
        )

    def finish(self, job: Job, future: Future[None]) -> None:
        future.result()


@dataclass(frozen=True)
class Runner:
    store: Store
    local: Processes
    backend: Backend
    """It makes the models. Their outputs stay here, so all other jobs are local."""
    progress: Progress

    def ensure(self, jobs: Iterable[Job]) -> None:
        """Have these jobs' results in the cache. What only a cached result needs is not made."""
        missing: dict[str, Job] = {}
        self._gather(jobs, missing)
        for job in missing.values():
            self.progress.expect(job.activity, job.size)
        waiting, running = dict(missing), dict[Future[Any], Job]()
        while missing:
            free = (j for j in waiting.values() if not any(n.key in missing for n in j.needs))
            for job in list(islice(free, max(0, 2 * self.backend.size - len(running)))):
                running[self._backend_of(job).start(job)] = waiting.pop(job.key)
            done = wait(running, _SECONDS_BETWEEN_COUNTS, FIRST_COMPLETED).done
            for future in sorted(done, key=lambda each: each.exception() is not None):
                job = missing.pop(running.pop(future).key)
                self._backend_of(job).finish(job, future)
                self.progress.advance(job.activity, job.size)

    def _gather(self, jobs: Iterable[Job], missing: dict[str, Job]) -> None:
        for job in jobs:
            if job.key not in missing and job.key not in self.store.cache:
                self._gather(job.needs, missing)
                missing[job.key] = job

    def _backend_of(self, job: Job) -> Backend:
        return self.backend if job.makes_models else self.local


def worker_count(setup: Setup, wanted: int | None) -> int:
    return wanted or (1 if setup.device == "cuda" else int(cpu_count(only_physical_cores=True)))


@contextmanager
def running(
    store: Store, workers: int | None, progress: Progress, backend: Backend | None = None
) -> Iterator[Runner]:
    count = worker_count(store.setup, workers)
    try:
        with worker_pool(count, Worker(store.cache, store.setup)) as executor:
            local = Processes(executor, count)
            yield Runner(store, local, backend or local, progress)
    except BrokenExecutor as error:
        raise Interrupted(
            f"a worker died, perhaps for lack of memory. {AGAIN}, with fewer --workers"
        ) from error
    except OSError as error:
        raise Interrupted(f"{error}. {AGAIN}") from error

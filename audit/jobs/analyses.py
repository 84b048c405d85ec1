"""Jobs that read stored outputs and make no models: attacks, and descriptions. No torch."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, Generic, TypeVar

import numpy as np
from numpy.typing import NDArray
from pydantic import TypeAdapter

from attacks import Outputs
from audit.common.hashing import digest, digest_source
from audit.jobs.job import Job
from audit.scoring.model_outputs import Group
from audit.storage.cache import Arrays, Results

T = TypeVar("T")

_SOURCE = "attacks", "audit.bounds", "audit.scoring", "audit.metrics", "audit.verdicts"


@dataclass(frozen=True)
class Probed:
    """Models that were made in one way, by the jobs that store what the probes read of them."""

    jobs: tuple[Job, ...]
    runs: int
    labels: Mapping[str, NDArray[np.int64]]

    @property
    def keys(self) -> list[str]:
        return [job.key for job in self.jobs]

    def blocks(self, results: Results) -> list[Arrays]:
        return [results[key] for key in self.keys]

    def group(self, results: Results) -> Group:
        return Group.join(self.blocks(results), self.runs, self.labels)


@dataclass(frozen=True)
class Analysis(Generic[T]):
    """A function of some groups' outputs, whose result is cached as JSON."""

    job: Job
    kind: Any

    @classmethod
    def of(
        cls,
        activity: str,
        function: Callable[..., T],
        groups: Sequence[Probed],
        *arguments: object,
    ) -> "Analysis[T]":
        """For `function(outputs of each group, *arguments)`, which must annotate its result."""
        stored = [(group.keys, group.runs) for group in groups]
        name = function.__module__, function.__qualname__
        key = digest(name, digest_source(*_SOURCE, "reports.findings"), stored, arguments)
        work = partial(_analyse, function, stored, groups[0].labels, arguments)
        needs = tuple(job for group in groups for job in group.jobs)
        job = Job(key, activity, 1, work, needs, makes_models=False)
        return cls(job, function.__annotations__["return"])

    def result(self, results: Results) -> T:
        return TypeAdapter[T](self.kind).validate_json(results[self.job.key]["json"].tobytes())


def _analyse(
    function: Callable[..., object],
    stored: list[tuple[list[str], int]],
    labels: Mapping[str, NDArray[np.int64]],
    arguments: tuple[object, ...],
    results: Results,
) -> Arrays:
    worlds: list[Outputs] = [
        Group.join([results[key] for key in keys], runs, labels).outputs for keys, runs in stored
    ]
    adapter = TypeAdapter(function.__annotations__["return"])
    return {"json": np.frombuffer(adapter.dump_json(function(*worlds, *arguments)), np.uint8)}

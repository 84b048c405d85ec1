"""A design is a generator: it yields the jobs whose results it needs next, and returns a decision.

So designs call one another with `yield from`, and none knows who runs the jobs, or where.
"""

from collections.abc import Generator, Iterable
from typing import TypeVar

from audit.execution.scheduler import Runner
from audit.jobs.analyses import Analysis
from audit.jobs.job import Job
from audit.storage.cache import Results

T = TypeVar("T")
Design = Generator[list[Job], None, T]


def follow(design: Design[T], runner: Runner) -> T:
    try:
        while True:
            runner.ensure(next(design))
    except StopIteration as finished:
        decision: T = finished.value
        return decision


def together(designs: Iterable[Design[T]]) -> Design[list[T]]:
    """Their jobs run side by side. Decisions keep the designs' order."""
    going, decisions = dict(enumerate(designs)), dict[int, T]()
    while going:
        jobs = []
        for index, design in list(going.items()):
            try:
                jobs += next(design)
            except StopIteration as finished:
                decisions[index] = finished.value
                del going[index]
        yield jobs
    return [decisions[index] for index in sorted(decisions)]


def analysed(analysis: Analysis[T], results: Results) -> Design[T]:
    yield [analysis.job]
    return analysis.result(results)

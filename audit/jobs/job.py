"""A job: one result in the cache, how to make it, and the jobs whose results that takes."""

from collections.abc import Callable
from dataclasses import dataclass

from audit.storage.cache import Arrays


@dataclass(frozen=True, eq=False)
class Job:
    key: str
    """A hash of all that decides the result."""
    activity: str
    """What a progress bar calls it."""
    size: int
    """In the units of that bar: models, or else 1."""
    work: Callable[..., Arrays]
    """`work(setup, results)`, or `work(results)` for a job that makes no models."""
    needs: tuple["Job", ...] = ()
    makes_models: bool = True
    """If not, it runs on this machine, in a process that need not have loaded torch."""

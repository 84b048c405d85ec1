"""A job makes one fixed block of seeds. Its result is a set of arrays, one row a seed."""

from abc import ABC, abstractmethod
from dataclasses import dataclass

from audit.common.hashing import digest
from audit.common.seeds import stream
from audit.jobs.context import Setup
from audit.storage.cache import Arrays, Results
from unlearners import Run


@dataclass(frozen=True)
class Job(ABC):
    first: int
    """The first run of the block."""

    @abstractmethod
    def description(self, setup: Setup) -> tuple[object, ...]:
        """With the setup, it decides the result."""

    def needs(self, setup: Setup) -> "Job | None":
        return None

    @property
    @abstractmethod
    def activity(self) -> str:
        """What a progress bar calls it."""

    @abstractmethod
    def compute(self, setup: Setup, results: Results) -> Arrays: ...

    def key(self, setup: Setup) -> str:
        return digest(setup.sha256, type(self).__name__, self.first, self.description(setup))

    def size(self, setup: Setup) -> int:
        return setup.block

    def runs(self, setup: Setup, role: str) -> list[Run]:
        numbers = range(self.first, self.first + self.size(setup))
        return [Run(stream(setup.seed, role, number)) for number in numbers]

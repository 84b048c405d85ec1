"""The errors that reach a user without a traceback."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager

AGAIN = "Finished runs are kept: run the same command again"


class InputError(ValueError):
    """Something that the user gave is wrong. Each fault says where, what, and the remedy."""

    def __init__(self, *faults: str) -> None:
        super().__init__(*faults)
        self.faults = faults

    def __str__(self) -> str:
        return "\n".join(self.faults)


class Interrupted(RuntimeError):
    """The machine cut the audit short. Finished runs are in the cache, so it can be resumed."""


class Faults(list[str]):
    """Gathers the faults of independent checks, so that they are reported together."""

    @contextmanager
    def gathered(self) -> Iterator[None]:
        try:
            yield
        except InputError as error:
            self.extend(error.faults)

    def raise_any(self) -> None:
        if self:
            raise InputError(*self)


def listed(values: Iterable[object], most: int = 5) -> str:
    """The first few values, quoted where they are text, and how many more there are."""
    shown = [repr(str(value)) if isinstance(value, str) else str(value) for value in values]
    more = f" and {len(shown) - most:,} more" if len(shown) > most else ""
    return ", ".join(shown[:most]) + more

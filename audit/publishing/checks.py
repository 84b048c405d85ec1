"""What a verification found, and how two records differ."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from math import isclose
from typing import Literal

from pydantic_core import to_jsonable_python

Status = Literal["mismatch", "checked", "not established"]

MODEL_FILE = "Model file"
"""The one part whose mismatch is no fault of the report."""

_MOST_NAMED = 5


@dataclass(frozen=True)
class Check:
    status: Status
    part: str
    text: str


@dataclass(frozen=True)
class Verification:
    checks: list[Check]
    conclusion: list[str] = field(default_factory=list)
    """What the report itself concludes, to be believed only as far as the checks go."""

    def having(self, status: Status) -> list[Check]:
        return [check for check in self.checks if check.status == status]

    @property
    def mismatches(self) -> list[Check]:
        """An empty list does not make a report genuine: read `not_established` too."""
        return self.having("mismatch")

    @property
    def not_established(self) -> list[Check]:
        return self.having("not established")


def compared(part: str, found: Iterable[str], agreement: str) -> Check:
    """A mismatch that names the first few differences, if there are any."""
    if not (faults := list(found)):
        return Check("checked", part, agreement)
    more = [f"and {len(faults) - _MOST_NAMED:,} more"] if len(faults) > _MOST_NAMED else []
    return Check("mismatch", part, "; ".join(faults[:_MOST_NAMED] + more) + ".")


def differences(
    stated: object, expected: object, path: str, source: str, tolerance: float = 0
) -> Iterator[str]:
    """Each place where they differ. `source` says where the expected value comes from."""
    first, second = to_jsonable_python([stated, expected])
    for place, ours, theirs in _leaves(first, second, path):
        if isinstance(ours, float) and isinstance(theirs, int | float):
            if isclose(ours, theirs, rel_tol=tolerance, abs_tol=tolerance):
                continue
        elif ours == theirs:
            continue
        yield f"{place.lstrip('.')} is {ours!r:.200}, but {source} {theirs!r:.200}"


def _leaves(first: object, second: object, path: str) -> Iterator[tuple[str, object, object]]:
    if isinstance(first, dict) and isinstance(second, dict):
        for key in first | second:
            yield from _leaves(first.get(key, "absent"), second.get(key, "absent"), f"{path}.{key}")
    elif isinstance(first, list) and isinstance(second, list):
        yield f"the length of {path.lstrip('.')}", len(first), len(second)
        for index, pair in enumerate(zip(first, second, strict=False)):
            yield from _leaves(*pair, f"{path}[{index}]")
    else:
        yield path, first, second

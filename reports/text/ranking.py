"""The order of methods: by verdict, then by memory, accuracy and time, as far as intervals tell."""

from dataclasses import dataclass
from math import inf

from reports.findings import (
    CONTROL,
    Assessment,
    Cause,
    DecoyMethod,
    Findings,
    Interval,
    MethodFindings,
    Verdict,
)

SUPPORTED: tuple[Verdict, ...] = "proven", "passed"
ALIKE_TIMES = 1.5
"""Times within this factor count as alike."""

_VERDICTS = (*SUPPORTED, "inconclusive", "failed")

Span = tuple[float, float]


@dataclass(frozen=True)
class Rank:
    """The places a method may hold. Overlap is not transitive, so one number would overstate."""

    best: int
    worst: int

    def __str__(self) -> str:
        return str(self.best) if self.best == self.worst else f"{self.best}–{self.worst}"


def is_control(method: Assessment | DecoyMethod) -> bool:
    return method.name == CONTROL


def has_cause(method: Assessment, *causes: Cause) -> bool:
    return any(reason.cause in causes for reason in method.reasons)


def was_refuted(method: Assessment) -> bool:
    """Whether it failed on ε, and not on accuracy alone."""
    return has_cause(method, "exceeds_tolerance", "exceeds_claim")


def candidates(findings: Findings) -> list[MethodFindings]:
    """The methods under test: all but the control."""
    return [method for method in findings.methods if not is_control(method)]


def attacked(findings: Findings) -> Findings:
    """Without the methods that were judged by a match."""
    return findings.model_copy(update={"methods": [m for m in findings.methods if not m.match]})


def why_unranked(method: MethodFindings) -> str | None:
    if is_control(method):
        return "control"
    if method.name == "retrain":
        return "yardstick"
    if method.match:
        return "deterministic"
    if not method.has_bound:
        return "not independent"
    if method.stopped_early:
        return "stopped early"
    if has_cause(method, "accuracy_loss"):
        return "lost accuracy" if method.accuracy else "predicts worse"
    has_place = method.memory_distance or method.verdict in SUPPORTED
    return None if has_place else "no distance"


def ranks(findings: Findings) -> dict[str, Rank]:
    """The rank of each method that may be ranked, by name. One without a rival has none."""
    field = {m.name: _standing(m) for m in findings.methods if not why_unranked(m)}
    if len(field) < 2:
        return {}
    return {
        name: Rank(
            best=1 + sum(_precedes(other, own) for other in field.values()),
            worst=len(field) - sum(_precedes(own, other) for other in field.values()),
        )
        for name, own in field.items()
    }


def _precedes(first: list[Span], second: list[Span]) -> bool:
    """The first figure in which the two are clearly apart decides."""
    for (low, high), (other_low, other_high) in zip(first, second, strict=True):
        if high < other_low or other_high < low:
            return high < other_low
    return False


def contenders(findings: Findings) -> list[MethodFindings]:
    """The methods that may be on the trade-off front: those that are ranked, and retraining."""
    placed = (m for m in findings.methods if why_unranked(m) in (None, "yardstick"))
    return [method for method in placed if method.memory_distance]


def front(findings: Findings) -> set[str]:
    """The contenders that none beats clearly in one figure of the ranking, at no clear loss."""
    field = {method.name: _standing(method) for method in contenders(findings)}

    def is_ahead(first: list[Span], second: list[Span]) -> bool:
        return any(high < low for (_, high), (low, _) in zip(first, second, strict=True))

    unbeaten = {
        name
        for name, own in field.items()
        if not any(is_ahead(other, own) and not is_ahead(own, other) for other in field.values())
    }
    return unbeaten or set(field)  # With overlapping intervals, beating can go round in a circle.


def _standing(method: MethodFindings) -> list[Span]:
    """Verdict, memory, lost accuracy and time. Less is better in each."""
    place, (fastest, slowest) = _VERDICTS.index(method.verdict), method.cost.seconds_range
    measured = map(_span, (method.memory_distance, method.utility_loss))
    return [(place, place), *measured, (fastest, ALIKE_TIMES * slowest)]


def _span(interval: Interval | None) -> Span:
    return (interval.low, interval.high) if interval else (-inf, inf)

"""Which methods came closer to retraining, as far as their intervals can tell."""

from dataclasses import dataclass

from reports.findings import (
    CONTROL,
    Assessment,
    Cause,
    DecoyMethod,
    Findings,
    Interval,
    MethodFindings,
)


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
    return "no distance" if method.distance is None else None


def ranks(findings: Findings) -> dict[str, Rank]:
    """The rank of each method that may be ranked, by name. One without a rival has none."""
    distances = {m.name: m.distance for m in findings.methods if m.distance and not why_unranked(m)}
    field = list(distances.values())
    if len(field) < 2:
        return {}
    return {name: _rank(distance, field) for name, distance in distances.items()}


def _rank(own: Interval, field: list[Interval]) -> Rank:
    closer = sum(other.high < own.low for other in field)
    farther = sum(other.low > own.high for other in field)
    return Rank(best=1 + closer, worst=len(field) - farther)


def contenders(findings: Findings) -> list[MethodFindings]:
    """The methods that may be on the trade-off front: those that are ranked, and retraining."""
    return [m for m in findings.methods if m.distance and why_unranked(m) in (None, "yardstick")]


def front(findings: Findings) -> set[str]:
    """The contenders that none beats clearly in distance, accuracy or time, at no clear loss."""
    costs = {method.name: _costs(method) for method in contenders(findings)}

    def is_ahead(first: list[tuple[float, float]], second: list[tuple[float, float]]) -> bool:
        return any(high < low for (_, high), (low, _) in zip(first, second, strict=True))

    unbeaten = {
        name
        for name, own in costs.items()
        if not any(is_ahead(other, own) and not is_ahead(own, other) for other in costs.values())
    }
    return unbeaten or set(costs)  # With overlapping intervals, beating can go round in a circle.


def _costs(method: MethodFindings) -> list[tuple[float, float]]:
    """Intervals in which less is better. Times within a factor of 1.5 count as alike."""
    spans = [(each.low, each.high) for each in (method.distance, method.utility_loss) if each]
    fastest, slowest = method.cost.seconds_range
    return [*spans, (fastest, 1.5 * slowest)]

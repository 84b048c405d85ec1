"""The four verdicts. An audit can refute a guarantee; only a proof can establish one."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from math import ceil, exp

from audit.bounds.advantage import advantage
from audit.bounds.betting import lower_bound, runs_needed
from audit.metrics.intervals import utility_loss
from audit.verdicts.deterministic import judge_match
from audit.verdicts.evidence import MethodEvidence, arrays
from audit.verdicts.traces import lapses
from reports.findings import Claim, Criteria, Interval, Reason, Verdict

CLAIM_CONFIDENCE = 0.999
"""Calling a proof wrong takes more than missing a tolerance."""


@dataclass(frozen=True)
class Case:
    """One method's evidence under the criteria."""

    evidence: MethodEvidence
    criteria: Criteria

    @property
    def runs(self) -> int:
        utility, scores = self.evidence.utility, self.evidence.against_reference.values()
        return len(utility.method if utility else next(iter(scores)))

    @property
    def has_trials(self) -> bool:
        """Whether each run counts as an independent trial, as every bound assumes."""
        return not (self.evidence.caveats or self.evidence.match)

    @cached_property
    def epsilon_lower(self) -> float:
        return self.bound(self.criteria.delta, self.criteria.confidence)

    @property
    def claim(self) -> Claim | None:
        """A claim counts, for the method or against it, only for its own reference."""
        claim = self.evidence.claim
        return claim if claim and claim.reference == self.evidence.reference else None

    @property
    def epsilon_proven(self) -> float | None:
        """By our own accountant, at the audit's δ or a smaller one."""
        claim = self.claim
        holds = claim and not claim.declared and claim.delta <= self.criteria.delta
        return claim.epsilon if claim and holds else None

    @property
    def exceeds_tolerance(self) -> bool:
        return self.epsilon_lower > self.criteria.epsilon

    @cached_property
    def utility_loss(self) -> Interval | None:
        if not (found := self.evidence.utility):
            return None
        kind = found.higher_is_better, found.is_relative
        return utility_loss(found.retraining, found.method, self.criteria.confidence, *kind)

    @cached_property
    def advantage(self) -> tuple[float, float]:
        """The estimate and the upper bound of the attack whose upper bound is highest."""
        each = arrays(self.evidence.against_reference).values()
        return max((advantage(odds, self.criteria.confidence) for odds in each), key=lambda a: a[1])

    def bound(self, delta: float, confidence: float) -> float:
        """Without trials the scores refute nothing."""
        if not self.has_trials:
            return 0
        scores = arrays(self.evidence.against_reference)
        return lower_bound(scores, delta, confidence, self.evidence.priors).epsilon_lower


def judge(case: Case, control: Case | None) -> tuple[Verdict, list[Reason]]:
    evidence, proven = case.evidence, case.epsilon_proven
    if failures := list(_failures(case)):
        return "failed", failures + evidence.caveats
    if obstacles := list(_obstacles(case)):
        return "inconclusive", obstacles
    if proven is not None and proven <= case.criteria.epsilon:
        return "proven", [Reason(cause="proof", figures={"epsilon": proven})]
    if evidence.match:
        return judge_match(evidence.match)
    if doubt := _doubt(case, control):
        return "inconclusive", [doubt]
    figures = {"runs": case.runs, "advantage": case.advantage[1]}
    return "passed", [Reason(cause="nothing_detected", figures=figures)]


def lost_utility(loss: Interval | None, criteria: Criteria) -> list[Reason]:
    if loss is None or loss.low <= criteria.allowed_loss:
        return []
    figures = dict(loss) | {"allowed": criteria.allowed_loss}
    detail = "" if criteria.max_error_increase is None else "relative"
    return [Reason(cause="accuracy_loss", detail=detail, figures=figures)]


def _failures(case: Case) -> Iterator[Reason]:
    evidence, criteria, claim = case.evidence, case.criteria, case.claim
    if case.exceeds_tolerance:
        figures = {"epsilon": case.epsilon_lower, "tolerance": criteria.epsilon}
        yield Reason(cause="exceeds_tolerance", figures=figures)
    if evidence.match and (found := judge_match(evidence.match))[0] == "failed":
        yield from found[1]
    if evidence.stored_rows:
        yield Reason(cause="stores_rows", figures={"rows": evidence.stored_rows})
    if evidence.fitted_on_request:
        yield Reason(cause="fitted_on_request")
    strictly = max(CLAIM_CONFIDENCE, criteria.confidence)
    if claim and (strict := case.bound(claim.delta, strictly)) > claim.epsilon:
        figures = {"confidence": strictly, "epsilon": strict, "claim": claim.epsilon}
        yield Reason(cause="exceeds_claim", figures=figures)
    yield from lost_utility(case.utility_loss, criteria)


def _obstacles(case: Case) -> Iterator[Reason]:
    """What withholds a proof as well as a pass."""
    evidence = case.evidence
    yield from evidence.caveats
    if evidence.undeclared_weights:
        yield Reason(cause="undeclared_weights", names=evidence.undeclared_weights)
    if evidence.unjudged:
        yield Reason(
            cause="unjudged_content", detail="method", figures={"parts": evidence.unjudged}
        )
    if evidence.diverged_runs or evidence.diverged_references:
        counts = {"models": evidence.diverged_runs, "references": evidence.diverged_references}
        yield Reason(cause="diverged", figures={"runs": case.runs, **counts})


def _doubt(case: Case, control: Case | None) -> Reason | None:
    """What withholds a pass."""
    criteria, traces = case.criteria, case.evidence.traces
    detail, more = "sent" if case.evidence.sent else "", {"more": 2.0 * case.runs}
    fewest = min(case.runs, (control or case).runs)
    if fewest < (needed := runs_needed(criteria.epsilon, criteria.delta, criteria.confidence)):
        figures: dict[str, float] = {"runs": fewest, "needed": needed}
        return Reason(cause="too_few_runs", detail="powerless", figures=figures)
    if case.epsilon_lower > 0:
        figures = more | {"epsilon": case.epsilon_lower, "tolerance": criteria.epsilon}
        return Reason(cause="small_difference", detail=detail, figures=figures)
    if control is None:
        return Reason(cause="no_control")
    if not control.exceeds_tolerance:
        return Reason(cause="no_trace", detail=detail, figures=more)
    if traces and (count := lapses(traces)):
        return Reason(cause="lapses", figures={"lapses": count, "runs": len(traces.unlearned)})
    value, upper = case.advantage
    if upper >= (allowed := _allowed_advantage(criteria)):
        # The interval narrows as the root of the runs, around an estimate that is mostly noise.
        needed = max(case.runs * 3 // 2, ceil(case.runs * (2 * (upper - value) / allowed) ** 2))
        figures = {"advantage": upper, "allowed": allowed, "more": needed - case.runs}
        return Reason(cause="too_few_runs", figures=figures)
    return None


def _allowed_advantage(criteria: Criteria) -> float:
    """The most that any attack gains on a method that meets the tolerance."""
    odds = exp(criteria.epsilon)
    return (odds - 1 + 2 * criteria.delta) / (odds + 1)

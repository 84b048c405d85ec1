"""A method's assessment: all that follows from its evidence, beside what its outputs describe."""

from audit.metrics.description import Description
from audit.metrics.intervals import mean_utility
from audit.scoring import describe
from audit.verdicts.evidence import StoredScores, arrays
from audit.verdicts.method import Case, judge
from reports.findings import Assessment, BoundCurve, Interval, TaskSummary

DESCRIBED = frozenset({"distance", "memory_distance", "diagnostics", "exposure"})
"""The fields of an assessment that the evidence does not give."""


def assess(case: Case, control: Case | None, described: Description | None = None) -> Assessment:
    """Where the runs are no independent trials, it has no bound and no figure of any attack."""
    evidence, (verdict, reasons) = case.evidence, judge(case, control)
    levels = case.criteria.delta, case.criteria.confidence
    scores = arrays(evidence.against_reference) if case.has_trials else None

    def bound(stored: StoredScores | None) -> BoundCurve | None:
        if not (stored and case.has_trials):
            return None
        return describe.describe_bound(arrays(stored), *levels, evidence.priors)

    deciding = bound(evidence.against_reference)
    return Assessment(
        name=evidence.name,
        verdict=verdict,
        reasons=reasons,
        reference=evidence.reference,
        epsilon_lower=deciding and deciding.epsilon_lower,
        epsilon_ceiling=deciding and deciding.epsilon_ceiling,
        epsilon_proven=case.epsilon_proven,
        claim=evidence.claim,
        match=evidence.match,
        curve=deciding.curve if deciding else [],
        runs=case.runs,
        stopped_early=case.runs < case.criteria.runs and not (evidence.match or evidence.sent),
        diverged_runs=evidence.diverged_runs,
        against_retraining=bound(evidence.against_retraining) or deciding,
        memory=bound(evidence.against_real_request),
        epsilon_gaussian=describe.gaussian_estimate(scores, *levels, evidence.priors)
        if scores
        else None,
        epsilon_clopper_pearson=describe.clopper_pearson(scores, *levels, evidence.priors)
        if scores
        else None,
        distance=described and described.distance,
        memory_distance=described and described.memory_distance,
        attacks=describe.describe_attacks(scores, *levels) if scores else [],
        diagnostics=described and described.diagnostics,
        exposure=described and described.exposure,
    )


def utility_of(case: Case, task: TaskSummary) -> tuple[Interval, Interval]:
    """The gated metric, and how much of it is lost beside retraining."""
    if not (case.evidence.utility and case.utility_loss):
        raise ValueError(f"the evidence of {case.evidence.name} holds no utility")
    is_share = task.metric(task.gate).is_share
    mean = mean_utility(case.evidence.utility.method, case.criteria.confidence, is_share)
    return mean, case.utility_loss

"""What the evidence alone says of a method, as fields of its findings."""

from typing import Any

from audit.metrics.intervals import mean_share
from audit.scoring import describe
from audit.verdicts.evidence import StoredScores, arrays
from audit.verdicts.method import Case, judge
from reports.findings import BoundCurve


def from_evidence(case: Case, control: Case) -> dict[str, Any]:
    accuracy = mean_share(case.evidence.retained_accuracy, case.criteria.confidence)
    return assessed(case, control) | {
        "retained_accuracy": accuracy,
        "accuracy_loss": case.accuracy_loss,
    }


def assessed(case: Case, control: Case | None) -> dict[str, Any]:
    """The fields that need no accuracies."""
    evidence, (verdict, reasons) = case.evidence, judge(case, control)
    return (_bounds(case) if case.has_trials else _no_bounds()) | {
        "name": evidence.name,
        "verdict": verdict,
        "reasons": reasons,
        "reference": evidence.reference,
        "epsilon_proven": case.epsilon_proven,
        "claim": evidence.claim,
        "match": evidence.match,
        "runs": case.runs,
        "stopped_early": case.runs < case.criteria.runs and not (evidence.match or evidence.sent),
        "diverged_runs": evidence.diverged_runs,
    }


def _bounds(case: Case) -> dict[str, Any]:
    evidence, levels = case.evidence, (case.criteria.delta, case.criteria.confidence)

    def bound(scores: StoredScores | None) -> BoundCurve | None:
        return describe.describe_bound(arrays(scores), *levels, evidence.priors) if scores else None

    scores = arrays(evidence.against_reference)
    deciding = describe.describe_bound(scores, *levels, evidence.priors)
    return dict(deciding) | {
        "against_retraining": bound(evidence.against_retraining) or deciding,
        "memory": bound(evidence.against_real_request),
        "epsilon_gaussian": describe.gaussian_estimate(scores, *levels, evidence.priors),
        "epsilon_clopper_pearson": describe.clopper_pearson(scores, *levels, evidence.priors),
        "attacks": describe.describe_attacks(scores, *levels),
    }


def _no_bounds() -> dict[str, Any]:
    return {
        "epsilon_lower": None,
        "epsilon_ceiling": None,
        "curve": [],
        "against_retraining": None,
        "memory": None,
        "epsilon_gaussian": None,
        "epsilon_clopper_pearson": None,
        "attacks": [],
    }

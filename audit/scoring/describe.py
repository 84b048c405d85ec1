"""The parts of the findings that follow from the scores alone, so anyone can recompute them."""

from attacks import ATTACKS
from audit.bounds.advantage import advantage
from audit.bounds.betting import lower_bound, lower_bounds
from audit.bounds.clopper_pearson import split_bound
from audit.bounds.gaussian import gaussian_epsilon, separation
from audit.bounds.mixing import WARM_UP, Priors, Scores, log_weights, merge
from reports.findings import AttackFindings, BoundCurve, CurvePoint, Interval

_CURVE_DELTAS = (1e-8, 1e-6, 1e-4, 1e-3, 0.01, 0.03, 0.1, 0.2, 0.3, 0.5, 0.7, 0.9)
_FEWEST_FOR_ESTIMATE = 4


def describe_bound(
    scores: Scores, delta: float, confidence: float, priors: Priors = None
) -> BoundCurve:
    """The bound from all attacks, with the ε–δ curve, which passes through `delta`."""
    deltas = sorted({delta, *_CURVE_DELTAS})
    bounds = lower_bounds(scores, deltas, confidence, priors)
    bound = bounds[deltas.index(delta)]
    return BoundCurve(
        epsilon_lower=bound.epsilon_lower,
        epsilon_ceiling=bound.epsilon_ceiling,
        curve=[CurvePoint(delta=at.delta, epsilon_lower=at.epsilon_lower) for at in bounds],
    )


def describe_attacks(scores: Scores, delta: float, confidence: float) -> list[AttackFindings]:
    """Each attack on its own, with its scores unrounded: they are the evidence."""
    findings = []
    for name, odds in scores.items():
        value, upper = advantage(odds, confidence)
        findings.append(
            AttackFindings(
                name=name,
                family=ATTACKS[name].family,
                description=ATTACKS[name].description,
                epsilon_lower=lower_bound({name: odds}, delta, confidence).epsilon_lower,
                advantage=value,
                advantage_upper=upper,
                unlearned_scores=odds[:, 0].tolist(),
                reference_scores=odds[:, 1].tolist(),
            )
        )
    return findings


def gaussian_estimate(
    scores: Scores, delta: float, confidence: float, priors: Priors = None
) -> Interval | None:
    """ε if an attack's scores were Gaussian: an extrapolation, and no bound.

    The attack is the one most trusted after half of the pairs, measured on the other half.
    None at δ = 0, where any two Gaussians give infinity, and where the scores do not vary.
    """
    weights = log_weights(scores, priors)
    half = max(WARM_UP, weights.shape[1] // 2)
    if delta == 0 or weights.shape[1] - half < _FEWEST_FOR_ESTIMATE:
        return None
    later = scores[sorted(scores)[weights[:, half].argmax()]][half:]
    if (found := separation(later, confidence)) is None:
        return None
    value, low, high = (gaussian_epsilon(gap, delta) for gap in found)
    return Interval(value=value, low=low, high=high)


def clopper_pearson(
    scores: Scores, delta: float, confidence: float, priors: Priors = None
) -> float:
    """The split Clopper-Pearson figure of the merged attack, for comparison with papers."""
    return split_bound(merge(scores, priors), delta, confidence)

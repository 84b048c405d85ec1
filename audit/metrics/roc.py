"""ROC curves of the per-record membership attacks, with intervals over training runs."""

import numpy as np
from numpy.typing import NDArray

from attacks import ATTACKS, Outputs
from attacks.arrays import Array, Scorer
from attacks.history import History
from audit.bounds.mixing import WARM_UP
from audit.metrics.jackknife import jackknife
from audit.scoring.prequential import shared_features
from reports.findings import Interval, Membership

_LOW_FPR = 0.01
_PAIRS_TO_ORIENT = 32
_FPR_GRID = np.concatenate([[0], np.geomspace(1e-3, 0.1, 21)[:-1], np.linspace(0.1, 1, 19)])
_THRESHOLD_QUANTILES = np.union1d(np.linspace(0, 1, 401), 1 - np.geomspace(1e-4, 0.1, 100))


def describe_membership(
    unlearned: Outputs, retrained: Outputs, confidence: float
) -> list[Membership]:
    """Fit each attack on the first half of the pairs and try it on the second."""
    half = len(unlearned) // 2
    if half < WARM_UP:
        return []
    chosen = {name: attack for name, attack in ATTACKS.items() if attack.family == "membership"}
    found = {}
    for attacks, features in shared_features(chosen, unlearned, retrained):
        history = features.history(half)
        later = history.standardise(features.pairs[:, half:])
        for name, attack in attacks.items():
            if attack.per_record is not None:
                scores = _ranked_upwards(attack.per_record(history), history, later)
                found[name] = describe_roc(name, scores, confidence)
    return [found[name] for name in chosen if name in found]


def _ranked_upwards(scorer: Scorer, history: History, later: Array) -> Array:
    """An attack is oriented by its mean, which a few records may pull against all the others."""
    seen = np.stack([scorer(world[:_PAIRS_TO_ORIENT]) for world in history.pairs])
    tpr, fpr = _counts_above(seen).sum(axis=1) / seen[0].size
    sign = 1 if np.trapezoid(tpr, fpr) >= 0.5 else -1
    return np.stack([sign * scorer(world) for world in later])


def describe_roc(name: str, scores: Array, confidence: float) -> Membership:
    """From scores [2, pairs, records], pooled; each pair is left out in turn for the intervals."""
    counts = _counts_above(scores)
    total = counts.sum(axis=1, keepdims=True)
    samples = np.concatenate([total, total - counts], axis=1)
    tpr, fpr = samples / samples[..., -1:]
    low_tpr = np.array([_tpr_at(_LOW_FPR, *curve) for curve in zip(fpr, tpr, strict=True)])
    return Membership(
        name=name,
        auc=_share(np.trapezoid(tpr, fpr, axis=1), confidence),
        tpr_at_1_percent_fpr=_share(low_tpr, confidence),
        fpr=_FPR_GRID.tolist(),
        tpr=[_tpr_at(rate, fpr[0], tpr[0]) for rate in _FPR_GRID],
    )


def _counts_above(scores: Array) -> NDArray[np.int_]:
    """[2, pairs, thresholds]: from none of each model's records to all of them."""
    levels = np.unique(np.quantile(scores, _THRESHOLD_QUANTILES, method="nearest"))[::-1]
    # Both sides of each level, so that a tie is a straight piece of the curve.
    thresholds = np.stack([np.nextafter(levels, np.inf), levels], axis=1).ravel()
    below = [[row.searchsorted(thresholds) for row in world] for world in np.sort(scores)]
    return np.asarray(scores.shape[2] - np.array(below))


def _tpr_at(rate: float, fpr: Array, tpr: Array) -> float:
    last = fpr.searchsorted(rate, "right") - 1
    return float(np.interp(rate, fpr[last : last + 2], tpr[last : last + 2]))


def _share(estimates: Array, confidence: float) -> Interval:
    value, low, high = np.clip(jackknife(estimates, confidence), 0, 1).tolist()
    return Interval(value=value, low=low, high=high)

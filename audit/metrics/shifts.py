"""Record-by-record comparisons of two worlds' finite margins, each [models, records]."""

import numpy as np
from numpy.typing import NDArray
from scipy.stats import false_discovery_control, ks_2samp

from attacks.arrays import Array
from attacks.scaling import resolution

_KLOM_CLIP = 100
_KLOM_BINS = 20
_KLOM_FLOOR = 1e-5


def ks_p_values(first: Array, second: Array) -> NDArray[np.float64]:
    """Two-sided Kolmogorov-Smirnov p-values for equal groups: exact, and cautious under ties.

    Values closer than the resolution are ties.
    """
    models = len(first)
    pooled = np.concatenate([first, second]).T.copy()
    order = pooled.argsort(axis=1)
    ordered = np.take_along_axis(pooled, order, axis=1)
    step = resolution(ordered[:, models - 1], ordered[:, models])[:, None]
    leads = np.abs(np.where(order < models, 1, -1).cumsum(axis=1))[:, :-1]
    largest = (leads * (np.diff(ordered, axis=1) > step)).max(axis=1)
    # The p-value depends on the lead alone, so scipy is asked once per lead, not per record.
    distinct, where = np.unique(largest, return_inverse=True)
    ranks = np.arange(models)
    # Up to this lead the p-value is 1 to nine digits; scipy's sum may round above 1, and it warns.
    certain = max(1, (models / 10) ** 0.5)
    exact = [
        ks_2samp(ranks, ranks + lead, method="exact").pvalue if lead > certain else 1.0
        for lead in distinct
    ]
    return np.array(exact, dtype=np.float64)[where]


def differing_share(first: Array, second: Array, confidence: float) -> float:
    """The share of records that differ, at a false-discovery rate of `1 - confidence`.

    Records of one model are dependent, so the control is Benjamini and Yekutieli's.
    """
    adjusted = false_discovery_control(ks_p_values(first, second), method="by")
    return float(np.mean(adjusted <= 1 - confidence))


def klom(unlearned: Array, retrained: Array) -> float:
    """The mean over records of KL(unlearned ‖ retrained) between histograms of margins."""
    worlds = np.clip(np.stack([unlearned, retrained]), -_KLOM_CLIP, _KLOM_CLIP)
    low, high = worlds.min(axis=(0, 1)), worlds.max(axis=(0, 1))
    varies = high - low > resolution(low, high)
    position = (worlds - low) / np.where(varies, high - low, np.inf)
    bins = np.minimum((position * _KLOM_BINS).astype(int), _KLOM_BINS - 1)
    cells = bins + _KLOM_BINS * np.arange(len(low))
    counts = np.stack([np.bincount(c.ravel(), minlength=_KLOM_BINS * len(low)) for c in cells])
    shares = np.maximum(counts.reshape(2, -1, _KLOM_BINS) / len(unlearned), _KLOM_FLOOR)
    p, q = shares / shares.sum(axis=2, keepdims=True)
    return float((p * np.log(p / q)).sum(axis=1).mean())

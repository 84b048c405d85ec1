"""Student's intervals for utility. Runs are the unit, and the test set is taken as given."""

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.stats import t

from reports.findings import Interval


def mean_utility(values: ArrayLike, confidence: float, is_share: bool) -> Interval:
    return _interval(np.asarray(values), confidence, (0, 1 if is_share else np.inf))


def utility_loss(
    retrained: ArrayLike,
    unlearned: ArrayLike,
    confidence: float,
    higher_is_better: bool = True,
    is_relative: bool = False,
) -> Interval:
    """How much worse than retraining, as a share of retraining's mean if `is_relative`.

    `unlearned` has a model for each retrained one, or is a single model. That has its own luck,
    which does not average out; so may runs of one value, which a pinned seed gives.
    """
    losses = np.subtract(retrained, unlearned) * (1 if higher_is_better else -1)
    luck = float(np.ptp(np.asarray(unlearned)) == 0)
    if not is_relative:
        return _interval(losses, confidence, (-1, 1), luck)
    unit = max(abs(float(np.mean(np.asarray(retrained)))), np.finfo(np.float32).tiny)
    return _interval(losses / unit, confidence, (-np.inf, np.inf), luck)


def _interval(
    values: NDArray[np.float64], confidence: float, limits: tuple[float, float], luck: float = 0
) -> Interval:
    error = values.std(ddof=1) * np.sqrt(luck + 1 / len(values))
    reach, mean = t.ppf((1 + confidence) / 2, len(values) - 1) * error, values.mean()
    return Interval(value=mean, low=max(limits[0], mean - reach), high=min(limits[1], mean + reach))

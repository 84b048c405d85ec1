"""Student's intervals for accuracies. Runs are the unit, and the test set is taken as given."""

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.stats import t

from reports.findings import Interval


def mean_share(values: ArrayLike, confidence: float) -> Interval:
    return _interval(np.asarray(values), confidence, least=0)


def accuracy_loss(retrained: ArrayLike, unlearned: ArrayLike, confidence: float) -> Interval:
    """Of a method, from one model of each kind in each run.

    Runs of one accuracy may be one model, from a pinned seed, whose luck does not average out.
    """
    luck = float(np.ptp(np.asarray(unlearned)) == 0)
    return _interval(np.subtract(retrained, unlearned), confidence, least=-1, luck=luck)


def one_models_loss(retrained: ArrayLike, accuracy: float, confidence: float) -> Interval:
    """A prediction interval: one model has its own luck, however many retrained ones there are."""
    return _interval(np.subtract(retrained, accuracy), confidence, least=-1, luck=1)


def _interval(
    values: NDArray[np.float64], confidence: float, least: float, luck: float = 0
) -> Interval:
    error = values.std(ddof=1) * np.sqrt(luck + 1 / len(values))
    reach, mean = t.ppf((1 + confidence) / 2, len(values) - 1) * error, values.mean()
    return Interval(value=mean, low=max(least, mean - reach), high=min(1, mean + reach))

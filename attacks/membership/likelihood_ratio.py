"""U-LiRA: per record, the likelihood ratio of one distribution fitted to each world."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.special import softmax

from attacks import views
from attacks.arrays import Array, Scorer
from attacks.attack import Attack, Family, Fit
from attacks.history import History

_TAIL = 8
"""Degrees of freedom of Student's t, whose tails keep one odd record from deciding alone."""

_PRIOR_MODELS = 4
"""How many models' worth of trust goes to the two worlds having equal variance."""


def student_log_ratio(values: Array, means: Array, variances: Array) -> Array:
    """ln of the first Student density over the second; `variances` are their squared scales."""
    first, second = (
        np.log1p(np.square(values - mean) / (_TAIL * variance))
        for mean, variance in zip(means, variances, strict=True)
    )
    return np.asarray(((_TAIL + 1) * (second - first) + np.log(variances[1] / variances[0])) / 2)


@dataclass(frozen=True)
class _Worlds:
    """Means and variances, [2, 1 or pairs, records], each from `models` models."""

    mean: Array
    variance: Array
    models: int

    @classmethod
    def fit(cls, pairs: Array, leave_pair_out: bool = False) -> "_Worlds":
        models = pairs.shape[1]
        mean = pairs.mean(axis=1, keepdims=True)
        residuals = pairs - mean
        squares = np.square(residuals).sum(axis=1, keepdims=True)
        if leave_pair_out:
            mean = mean - residuals / (models - 1)
            squares = np.maximum(squares - np.square(residuals) * (models / (models - 1)), 0)
            models -= 1
        return cls(mean, (squares + _PRIOR_MODELS) / (models - 1 + _PRIOR_MODELS), models)

    def log_ratio(self, models: Array) -> Array:
        return student_log_ratio(models, self.mean, self.variance)

    def evidence(self) -> Array:
        """Per record, the log-likelihood gained by fitting two Gaussians in place of one."""
        together = self.variance.mean(axis=0) + np.square(self.mean[0] - self.mean[1]) / 4
        return np.asarray(self.models * (np.log(together) - np.log(self.variance).mean(axis=0)))


def _weighted(weights: Callable[[_Worlds], Array]) -> Callable[[History], Fit]:
    def fit(history: History) -> Fit:
        worlds, without = _Worlds.fit(history.pairs), _Worlds.fit(history.pairs, True)
        weight = weights(worlds)
        held_out = (without.log_ratio(history.pairs) * weights(without)).sum(axis=2)
        return Fit(lambda models: (worlds.log_ratio(models) * weight).sum(axis=1), held_out)

    return fit


def per_record(history: History) -> Scorer:
    return _Worlds.fit(history.pairs).log_ratio


def all_records(array: str, family: Family, description: str) -> Attack:
    fit = _weighted(lambda worlds: np.ones(1, np.float32))
    return Attack(family, description, (array,), views.scores, fit, per_record)


def most_exposed(array: str, family: Family, description: str) -> Attack:
    """Weights each record by the posterior probability that it is the one that differs."""
    fit = _weighted(lambda worlds: softmax(worlds.evidence(), axis=1))
    return Attack(family, description, (array,), views.scores, fit)

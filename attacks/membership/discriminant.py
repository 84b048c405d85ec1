"""A linear discriminant on margins, built to learn from very few pairs.

Noise is shared between the records of one model, and most of a residue sits on the hardest
records. So it whitens by a shrunk covariance and pulls the mean gap towards a curve in hardness.
"""

from collections.abc import Callable

import numpy as np
from scipy.special import softmax

from attacks import views
from attacks.arrays import Array
from attacks.attack import Attack, Family, Fit
from attacks.history import History

_FOLDS = 4
_DECAYS = np.array([2.0, 5.0, 12.0])
"""How fast the expected gap may fall from the hardest record to the easiest."""


def _curves(history: History) -> Array:
    """[curves, records] of unit length. Ranks have no unit, and either end may be the hard one."""
    decays = np.concatenate([[0], _DECAYS, -_DECAYS])
    curves = np.exp(-decays[:, None] * history.ranks) * (history.scale.reach > 0)
    return np.asarray(curves / np.maximum(np.linalg.norm(curves, axis=1, keepdims=True), 1e-30))


def _denoised_mean(gaps: Array, curves: Array) -> Array:
    """The best-fitting curves, plus as much of the rest as stands out from sampling noise."""
    mean = gaps.mean(axis=0)
    noise = max(gaps.var(axis=0, ddof=1).mean() / len(gaps), 1e-12)
    heights = curves @ mean
    smooth = (softmax(heights**2 / (2 * noise)) * heights) @ curves
    rest = mean - smooth
    return np.asarray(smooth + rest * (1 - noise / max(np.mean(rest**2), noise)))


def whiten(residuals: Array, direction: Array) -> Array:
    """Σ⁻¹ direction up to a factor near 1, with Σ the Ledoit-Wolf covariance of `residuals`.

    scikit-learn would form Σ, which is quadratic in the records; this uses the smaller product.
    """
    rows, columns = residuals.shape
    small = residuals @ residuals.T if rows < columns else residuals.T @ residuals
    small = small.astype(np.float64) / rows
    variance, squares = np.trace(small) / columns, np.square(small).sum()
    signal = squares - columns * variance**2
    noise = (np.mean(np.square(residuals).sum(axis=1, dtype=np.float64) ** 2) - squares) / rows
    if not 0 < noise < signal:
        return direction
    ridge = variance * max(noise / (signal - noise), 1e-3)
    small.flat[:: len(small) + 1] += ridge
    if rows >= columns:
        return np.asarray(np.linalg.solve(small, direction) * (ridge + variance))
    explained = np.linalg.solve(small, residuals @ direction).astype(residuals.dtype)
    return np.asarray((direction - explained @ residuals / rows) * (1 + variance / ridge))


def _line(groups: Array, curves: Array) -> tuple[Array, float]:
    """Weights and offset from [groups, pairs, records]; even groups saw the data, odd did not."""
    means = groups.mean(axis=1, keepdims=True)
    gap = _denoised_mean((groups[::2] - groups[1::2]).mean(axis=0), curves).astype(groups.dtype)
    weights = whiten((groups - means).reshape(-1, groups.shape[2]), gap)
    weights = weights / (np.linalg.norm(weights) or 1)
    return weights, float(means[:2].mean(axis=(0, 1)) @ weights)


def _fitter(use_sources: bool) -> Callable[[History], Fit]:
    def fit(history: History) -> Fit:
        groups, curves = history.pairs, _curves(history)
        if use_sources and history.sources is not None:
            groups = np.concatenate([groups, history.sources])
        folds = np.arange(len(history)) % _FOLDS
        held_out = np.empty((2, len(history)))
        for fold in np.unique(folds):
            weights, offset = _line(groups[:, folds != fold], curves)
            held_out[:, folds == fold] = history.pairs[:, folds == fold] @ weights - offset
        weights, offset = _line(groups, curves)
        return Fit(lambda models: models @ weights - offset, held_out)

    return fit


def on(array: str, family: Family, description: str) -> Attack:
    return Attack(family, description, (array,), views.scores, _fitter(use_sources=False))


def guided(array: str, family: Family, description: str) -> Attack:
    """Also learns from earlier originals, whose trace is the same in kind and easier to see."""
    return Attack(
        family, description, (array,), views.scores, _fitter(use_sources=True), needs_sources=True
    )

"""The witness function of the maximum mean discrepancy, under a sum of Gaussian kernels."""

import numpy as np

from attacks import views
from attacks.arrays import Array
from attacks.attack import Attack, Fit
from attacks.history import History

_BANDWIDTHS = (0.125, 0.5, 2.0)
"""As multiples of the mean squared distance between earlier models."""


def fit(history: History) -> Fit:
    pairs, norms = len(history), np.diag(history.gram)
    typical = 2 * norms.mean() or 1.0
    signs = np.repeat([1.0, -1.0], pairs)

    def kernel(own_norms: Array, products: Array) -> Array:
        distances = np.maximum(own_norms[:, None] + norms - 2 * products, 0) / typical
        return np.asarray(sum(np.exp(-distances / width) for width in _BANDWIDTHS))

    def witness(models: Array) -> Array:
        similarity = kernel(np.square(models).sum(axis=1), models @ history.models.T)
        return np.asarray(similarity @ signs / pairs)

    other_pairs = np.tile(1 - np.eye(pairs), (2, 2))
    held_out = (kernel(norms, history.gram) * other_pairs) @ signs / (pairs - 1)
    return Fit(witness, held_out.reshape(2, -1))


def on(array: str, records: str) -> Attack:
    description = f"A kernel (MMD) test on the whole output vectors of {records}."
    return Attack("distribution", description, (array,), views.raw, fit)

"""A classifier two-sample test: ridge regression of the world on a model's whole output."""

import numpy as np

from attacks import views
from attacks.arrays import Array
from attacks.attack import Attack, Family, Fit
from attacks.history import History

_PENALTIES = (3.0, 0.3, 0.03)
"""As multiples of a model's mean squared length."""


def fit(history: History) -> Fit:
    """The penalty is the one whose held-out scores separate best."""
    spectrum, basis = np.linalg.eigh(history.gram)
    unit = spectrum.mean() or 1.0
    solutions = [ridge((basis / (spectrum + penalty * unit)) @ basis.T) for penalty in _PENALTIES]
    coefficients, held_out = max(solutions, key=lambda solution: _separation(solution[1]))
    weights = coefficients.astype(np.float32) @ history.models
    return Fit(lambda models: models @ weights, held_out)


def ridge(inverse: Array) -> tuple[Array, Array]:
    """Dual coefficients and leave-pair-out predictions, from (Gram matrix + penalty)⁻¹.

    scikit-learn leaves out single rows, which unbalances the worlds and biases the result.
    """
    pairs = len(inverse) // 2
    targets = np.repeat([1.0, -1.0], pairs)
    coefficients = inverse @ targets
    rows = np.arange(2 * pairs).reshape(2, pairs).T
    errors = np.linalg.solve(inverse[rows[:, :, None], rows[:, None]], coefficients[rows, None])
    return coefficients, (targets[rows] - errors[..., 0]).T


def _separation(held_out: Array) -> float:
    return float((held_out[0] - held_out[1]).mean() / (held_out.std() or 1))


def on(array: str, family: Family, description: str) -> Attack:
    return Attack(family, description, (array,), views.raw, fit)

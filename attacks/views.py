"""Views: one array of outputs as [models, features], each row made from its own model alone.

An array with labels holds logits. One without holds scores of unknown meaning, and a view that
needs logits returns None for it.
"""

from collections.abc import Callable
from functools import wraps

import numpy as np
from scipy.special import entr, log_expit, softmax

from attacks.arrays import Array, Labels
from attacks.outputs import Outputs

View = Callable[[Array, Labels | None], Array | None]

_MODELS_AT_ONCE = 32


def of_logits(view: Callable[[Array, Labels], Array]) -> View:
    """Make a view from a function of logits, applied to a few models at a time to save memory."""

    @wraps(view)
    def guarded(logits: Array, labels: Labels | None) -> Array | None:
        if labels is None:
            return None
        blocks = np.split(logits, range(_MODELS_AT_ONCE, len(logits), _MODELS_AT_ONCE))
        with np.errstate(all="ignore"):  # a diverged model's row stays NaN
            return np.concatenate([view(block, labels) for block in blocks])

    return guarded


def values(array: Array, labels: Labels | None = None) -> Array:
    """Every number as it is."""
    return array.reshape(len(array), -1)


def _margin(logits: Array, labels: Labels) -> Array:
    others = np.moveaxis(logits, 2, 0).copy()  # reductions over a short last axis are slow
    records = np.arange(len(labels))
    others[labels, :, records] = -np.inf
    top = others.max(axis=0)
    top[np.isinf(top)] = 0
    rest = top + np.log(np.exp(others - top).sum(axis=0))
    return np.asarray(logits[:, records, labels] - rest)


def margins(array: Array, labels: Labels | None) -> Array:
    """ln p(true class) − ln p(any other) per record; scores without labels as they are."""
    found = of_logits(_margin)(array, labels)
    return values(array) if found is None else found


@of_logits
def losses(logits: Array, labels: Labels) -> Array:
    return np.asarray(-log_expit(_margin(logits, labels)))


@of_logits
def confidences(logits: Array, labels: Labels) -> Array:
    return np.asarray(softmax(logits, axis=2).max(axis=2))


@of_logits
def entropies(logits: Array, labels: Labels) -> Array:
    return np.asarray(entr(softmax(logits, axis=2)).sum(axis=2))


@of_logits
def correctness(logits: Array, labels: Labels) -> Array:
    return np.asarray(logits.argmax(axis=2) == labels, dtype=np.float32)


@of_logits
def root_probabilities(logits: Array, labels: Labels) -> Array:
    """Euclidean distance between these is Hellinger distance between predictions."""
    return values(np.sqrt(softmax(logits, axis=2)))


def predictions(models: Outputs, name: str) -> Array:
    """On the scale in which distances are taken. A diverged model's are 0, and so far from any."""
    array = models.arrays[name].astype(np.float64)
    roots = root_probabilities(array, models.labels.get(name))
    return np.asarray(np.nan_to_num(values(array) if roots is None else roots))


def broken_share(array: Array, labels: Labels | None) -> Array:
    """The share of each model's numbers that are NaN or infinite."""
    return np.asarray(1 - np.isfinite(values(array)).mean(axis=1, keepdims=True))

"""The observations that follow from a classifier's logits, [models, records, classes]."""

from collections.abc import Callable

import numpy as np
from scipy.special import entr, log_expit, softmax

from attacks.arrays import Array, Labels

_MODELS_AT_ONCE = 32


def _margin(logits: Array, labels: Labels) -> Array:
    """ln p(true class) − ln p(any other)."""
    others = np.moveaxis(logits, 2, 0).copy()  # reductions over a short last axis are slow
    records = np.arange(len(labels))
    others[labels, :, records] = -np.inf
    top = others.max(axis=0)
    top[np.isinf(top)] = 0
    rest = top + np.log(np.exp(others - top).sum(axis=0))
    return np.asarray(logits[:, records, labels] - rest)


_OBSERVATIONS: dict[str, Callable[[Array, Labels], Array]] = {
    "score": _margin,
    "loss": lambda logits, labels: -log_expit(_margin(logits, labels)),
    # Euclidean distance between root probabilities is Hellinger distance.
    "prediction": lambda logits, _: np.sqrt(softmax(logits, axis=2)),
    "confidence": lambda logits, _: softmax(logits, axis=2).max(axis=2),
    "entropy": lambda logits, _: entr(softmax(logits, axis=2)).sum(axis=2),
    "correct": lambda logits, labels: (logits.argmax(axis=2) == labels).astype(np.float32),
}


def derived(observation: str, logits: Array, labels: Labels) -> Array | None:
    """A few models at a time, to save memory. None if logits do not give it."""
    if (derive := _OBSERVATIONS.get(observation)) is None:
        return None
    blocks = np.split(logits, range(_MODELS_AT_ONCE, len(logits), _MODELS_AT_ONCE))
    with np.errstate(all="ignore"):  # a diverged model's row stays NaN
        return np.concatenate([derive(block, labels) for block in blocks])

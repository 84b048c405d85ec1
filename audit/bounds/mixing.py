"""Merge the attacks into one, trusting each as far as it predicted the earlier pairs."""

from collections.abc import Mapping

import numpy as np
from numpy.typing import NDArray
from scipy.special import log_expit, logsumexp

Scores = dict[str, NDArray[np.float64]]
"""Attack → [pairs, 2] log-odds of "unlearned", for the unlearned model and for the reference.
Each pair must be scored by a function chosen from earlier pairs alone."""

Priors = Mapping[str, float] | None
"""An attack's weight before any pair is seen, where it is not 1. This affects only power."""

WARM_UP = 3
"""The first pairs are only learned from."""

TOWARDS_TRUTH = np.array([1.0, -1.0])
"""Turns a pair's log-odds of "unlearned" into log-odds of the right answer."""

_WORST_LOSS = 5.0
"""In nats per model, so that one confident mistake does not silence an attack for long."""

_CAPS = np.array([np.inf, *np.arange(6, 0, -0.25)])
_PAIRS_BEFORE_CAPS = 128
"""How often the boldest bets are wrong cannot be told from fewer."""


def log_weights(scores: Scores, priors: Priors = None) -> NDArray[np.float64]:
    """[attacks in order of name, pairs]: each attack's weight before that pair is seen."""
    names = sorted(scores)
    right = np.stack([scores[name] for name in names]) * TOWARDS_TRUTH
    gains = np.maximum(log_expit(right), -_WORST_LOSS).sum(axis=2)
    first = np.log([[(priors or {}).get(name, 1)] for name in names])
    return np.hstack([first, gains]).cumsum(axis=1)[:, :-1]


def merge(scores: Scores, priors: Priors = None) -> NDArray[np.float64]:
    """[pairs, 2]: the log-odds of the attacks' probabilities, averaged by weights."""
    odds = np.stack([scores[name] for name in sorted(scores)])
    weights = log_weights(scores, priors)[..., None]
    unlearned, reference = (logsumexp(weights + log_expit(side * odds), axis=0) for side in (1, -1))
    return np.asarray(unlearned - reference)


def capped(right: NDArray[np.float64]) -> NDArray[np.float64]:
    """Log-odds [pairs, 2] within the cap that would have predicted the earlier pairs best.

    Where the true ε is small, no model is as telling as a fitted Gaussian tail makes it seem.
    """
    gains = log_expit(np.clip(right, -_CAPS[:, None, None], _CAPS[:, None, None])).sum(axis=2)
    caps = np.append(np.inf, _CAPS[gains.cumsum(axis=1).argmax(axis=0)])[:-1, None]
    caps[:_PAIRS_BEFORE_CAPS] = np.inf
    return np.asarray(np.clip(right, -caps, caps))

"""RMIA, the robust membership inference attack, with held-out records as the population."""

import numpy as np
from scipy.special import logsumexp

from attacks import views
from attacks.arrays import Array, Scorer
from attacks.attack import Attack, averaged, oriented
from attacks.history import History


def per_record(history: History) -> Scorer:
    """The share of held-out records whose likelihood ratio a forgotten record beats (γ = 1).

    A ratio is this model's likelihood of the target over the earlier models' mean.
    """
    usual = logsumexp(-history.restore(history.models), axis=0) - np.log(len(history.models))

    def beaten(models: Array) -> Array:
        forgotten, population = np.hsplit(-history.restore(models) - usual, [history.targets])
        ranks = [
            others.searchsorted(own, "left") + others.searchsorted(own, "right")
            for own, others in zip(forgotten, np.sort(population), strict=True)
        ]
        return np.asarray(np.array(ranks) / (2 * population.shape[1]))

    return oriented(beaten, history)


ATTACK = Attack(
    "membership",
    "Ranks each forgotten record's likelihood ratio among those of held-out records (RMIA).",
    ("forget", "test"),
    views.losses,
    averaged(per_record),
    per_record,
)

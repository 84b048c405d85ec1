"""One membership classifier for all records, which so learns from every record of every run."""

import numpy as np

from attacks import views
from attacks.arrays import Array, Scorer
from attacks.attack import Attack, averaged
from attacks.history import History

_MOST_EXAMPLES = 50_000


def per_record(history: History) -> Scorer:
    """It sees a record's standardised margin, the size of that, and how hard the record is."""
    hardness = (0.5 - history.ranks).astype(np.float32)
    context = np.stack([np.ones_like(hardness), 3 * hardness, 12 * hardness**2 - 1], axis=1)

    pairs, records = history.pairs.shape[1:]
    chosen = slice(None, None, -(-2 * pairs * records // _MOST_EXAMPLES))
    margins = history.pairs[..., chosen, None]
    examples = np.concatenate([margins * context[chosen], np.abs(margins) * context[chosen]], -1)
    examples -= examples.mean(axis=(0, 1))
    examples = examples.reshape(-1, examples.shape[-1]).astype(np.float64)
    worlds = np.repeat([1.0, -1.0], len(examples) // 2)
    penalised = examples.T @ examples + np.eye(examples.shape[1])
    coefficients = np.linalg.solve(penalised, examples.T @ worlds)
    shift, spread = (coefficients.reshape(2, -1) @ context.T).astype(np.float32)
    usual = np.abs(history.models).mean(axis=0)

    def scorer(models: Array) -> Array:
        return np.asarray(shift * models + spread * (np.abs(models) - usual))

    return scorer


ATTACK = Attack(
    "membership",
    "A classifier trained across all forgotten records on the shift and spread of margins.",
    ("forget",),
    views.scores,
    averaged(per_record),
    per_record,
)

"""The trace that training on the forgotten rows leaves, read from one model at a time.

The bound looks for what all runs share. A method that now and then does nothing shows only here.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.stats import t

from attacks import ATTACKS, Outputs
from attacks.attack import Fit
from attacks.history import History
from audit.scoring.prequential import Features, shared_features
from audit.verdicts.evidence import Traces

_ATTACK = ATTACKS["discriminant"]
_FEWEST_RUNS = 8
_LEAST_UNIT = 4
"""In deviations of the references, so that a faint trace does not magnify their noise."""
_FALSE_LAPSES = 0.01
"""The share of honest audits that a Gaussian tail would give a lapse."""


@dataclass(frozen=True)
class Trace:
    """A statistic of the forgotten records that is higher for originals than for references."""

    history: History
    fit: Fit

    @classmethod
    def learnt(cls, originals: Outputs, references: Outputs) -> "Trace":
        history = _features(originals, references).history(len(originals))
        return cls(history, _ATTACK.fit(history))

    def __call__(self, models: Outputs) -> NDArray[np.float64]:
        # One at a time, so that equal models get equal scores to the last bit.
        rows = (self.history.standardise(row[None]) for row in _features(models, models).pairs[0])
        return np.array([self.fit.statistic(row)[0] for row in rows], float)


def _features(first: Outputs, second: Outputs) -> Features:
    return next(shared_features({"": _ATTACK}, first, second))[1]


def traces(unlearned: Outputs, references: Outputs, originals: Outputs) -> Traces | None:
    """Each half of the runs is scored by a statistic that was fitted on the other half."""
    runs = min(len(references), len(originals))
    if runs < _FEWEST_RUNS:
        return None
    groups = unlearned, references
    found = [np.zeros(len(each)) for each in groups]
    for half in (0, 1):
        own, other = slice(half, None, 2), slice(1 - half, runs, 2)
        trace = Trace.learnt(originals[other], references[other])
        scores = [trace(each[own]) for each in groups]
        zero = np.median(scores[1])
        unit = max(np.median(trace(originals[own])) - zero, _LEAST_UNIT * scores[1].std())
        for positions, each in zip(found, scores, strict=True):
            positions[own] = (each - zero) / unit if unit > 0 else 0
    before = set(_identities(originals))
    if not before.isdisjoint(_identities(references)):  # Coarse outputs repeat by chance.
        before = set()
    return Traces(
        unlearned=found[0].tolist(),
        references=found[1].tolist(),
        unchanged=[each in before for each in _identities(unlearned)],
    )


def _identities(models: Outputs) -> list[int]:
    arrays = [models.arrays[name] for name in ("forget", "retain", "test") if name in models.arrays]
    return [hash(tuple(each[run].tobytes() for each in arrays)) for run in range(len(models))]


def lapses(found: Traces) -> int:
    """Runs that left the model as it was, or lie too far out for chance, to either side."""
    own, references = np.array(found.unlearned), np.array(found.references)
    chance = _FALSE_LAPSES / (2 * len(own))
    beyond = [side * own > _limit(side * references, chance) for side in (1, -1)]
    return int((beyond[0] | beyond[1] | found.unchanged).sum())


def _limit(references: NDArray[np.float64], chance: float) -> float:
    """A small forest's scores have a longer tail than a Gaussian's, which the references show."""
    tail = references.max() - np.quantile(references, 0.875)
    gaussian = references.mean() + predicted_reach(references, chance)
    return float(max(0.5, references.max() + tail, gaussian))


def predicted_reach(scores: NDArray[np.float64], chance: float) -> float:
    """How far above their mean one more Gaussian score lies with this chance."""
    return float(t.isf(chance, len(scores) - 1) * scores.std(ddof=1) * np.sqrt(1 + 1 / len(scores)))

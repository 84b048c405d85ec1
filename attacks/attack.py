"""An attack: earlier runs' arrays in, a scorer for the next run out."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

import numpy as np

from attacks.arrays import Array, Scorer
from attacks.history import History
from attacks.outputs import Outputs
from attacks.views import View

Family = Literal["membership", "distribution", "weights", "recovery"]


@dataclass(frozen=True)
class Fit:
    """A statistic of standardised features that is larger for unlearned models."""

    statistic: Scorer
    held_out: Array
    """[2, pairs]: its value on each earlier pair, as if that pair had not been learned from.
    It only sets the size of bets, so an optimistic value costs power and never validity."""


@dataclass(frozen=True)
class Attack:
    family: Family
    description: str
    arrays: tuple[str, ...]
    """The names in `Outputs` that it reads."""
    view: View
    fit: Callable[[History], Fit]
    per_record: Callable[[History], Scorer] | None = None
    """For ROC curves: a scorer that returns [models, forgotten records]."""
    needs_sources: bool = False
    """Whether it reads `History.sources`. It is skipped where they are not known."""
    needs_all_arrays: bool = True
    """If not, it reads those of its arrays that both worlds have."""

    def features(self, first: Outputs, second: Outputs) -> tuple[Array, int] | None:
        """[2, models, features] and how many come from its first array; None if it is skipped."""
        blocks = []
        for name in self.arrays:
            one, other = self._viewed(first, name), self._viewed(second, name)
            if one is not None and other is not None:
                blocks.append(np.stack([one, other]))
            elif self.needs_all_arrays:
                return None
        if not blocks:
            return None
        return blocks[0] if len(blocks) == 1 else np.dstack(blocks), blocks[0].shape[2]

    def _viewed(self, outputs: Outputs, name: str) -> Array | None:
        array = outputs.arrays.get(name)
        return None if array is not None and array.size == 0 else self.view(outputs, name)


def averaged(per_record: Callable[[History], Scorer]) -> Callable[[History], Fit]:
    """Score a model by the mean over its records, for attacks too simple to overfit."""

    def fit(history: History) -> Fit:
        scorer = per_record(history)

        def statistic(models: Array) -> Array:
            return np.asarray(scorer(models).mean(axis=1, dtype=np.float64))

        return Fit(statistic, statistic(history.models).reshape(2, -1))

    return fit


def oriented(scorer: Scorer, history: History) -> Scorer:
    """Flip a scorer if earlier unlearned models scored lower: over-forgetting is a leak too."""
    unlearned, reference = (scorer(world).mean(dtype=np.float64) for world in history.pairs)
    return scorer if unlearned >= reference else lambda models: -scorer(models)

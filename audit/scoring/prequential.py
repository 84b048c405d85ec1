"""Run every attack over pairs of models, each pair scored from earlier pairs only."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from attacks import ATTACKS, Attack, Outputs
from attacks.arrays import Array
from attacks.calibration import log_odds
from attacks.history import History
from audit.bounds.mixing import WARM_UP, Scores

MOST_LEARNED = 512
"""Attacks learn from at most this many pairs, since kernels grow with the square of it."""


@dataclass(frozen=True)
class Features:
    """One view of both worlds, in its own units; the fields are as in `History`."""

    pairs: Array
    sources: Array | None
    targets: int

    def history(self, pairs: int) -> History:
        """All that may be known before the pair of this index is seen."""
        pairs = min(pairs, MOST_LEARNED)
        sources = None if self.sources is None else self.sources[:, :pairs]
        return History.fit(self.pairs[:, :pairs], sources, self.targets)

    def prequential(
        self, score: Callable[[History, Array], Array], width: int
    ) -> NDArray[np.float64]:
        """[width, pairs, 2]: `score` maps a history and later models to [width, models]."""
        pairs = self.pairs.shape[1]
        scores = np.zeros((width, pairs, 2))
        for start, stop in _refits(pairs):
            history = self.history(start)
            block = _padded(history.standardise(self.pairs[:, start:stop]), stop - start)
            scored = score(history, block).reshape(width, 2, -1)
            del history, block  # or two fits would be in memory at once
            scores[:, start:stop] = scored.swapaxes(1, 2)[:, : pairs - start]
        return scores


def score_pairs(
    unlearned: Outputs,
    reference: Outputs,
    original: Outputs | None = None,
    retrained: Outputs | None = None,
) -> Scores:
    """Each applicable attack's log-odds of "unlearned", [pairs, 2]; 0 while it has found nothing.

    A score depends on its own model and on rows before it, so the scores of the first pairs do
    not change when more follow. `original` and `retrained` are the models that the two worlds
    were made from; they only help attacks to learn sooner.
    """
    scores: Scores = {}
    for attacks, features in shared_features(ATTACKS, unlearned, reference, original, retrained):
        scores |= _score(attacks, features)
    return {name: scores[name] for name in ATTACKS if name in scores}


def shared_features(
    attacks: dict[str, Attack],
    unlearned: Outputs,
    reference: Outputs,
    original: Outputs | None = None,
    retrained: Outputs | None = None,
) -> Iterator[tuple[dict[str, Attack], Features]]:
    """The attacks that apply, grouped by the features they read, which are made once."""
    if len(unlearned) != len(reference):
        raise ValueError(
            f"{len(unlearned)} unlearned models cannot be paired with {len(reference)} references;"
            " give as many of each"
        )
    groups: dict[object, dict[str, Attack]] = defaultdict(dict)
    for name, attack in attacks.items():
        groups[attack.arrays, attack.view][name] = attack
    for group in groups.values():
        reader = next(iter(group.values()))
        if (pairs := reader.features(unlearned, reference)) is None:
            continue
        sources = None
        guided = {name for name, attack in group.items() if attack.needs_sources}
        if guided and original is not None and retrained is not None:
            sources = reader.features(original[: len(unlearned)], retrained[: len(unlearned)])
        if sources is not None and sources[0].shape == pairs[0].shape:
            yield group, Features(pairs[0], sources[0], pairs[1])
        elif others := {name: attack for name, attack in group.items() if name not in guided}:
            yield others, Features(pairs[0], None, pairs[1])


def _score(attacks: dict[str, Attack], features: Features) -> Scores:
    def score(history: History, models: Array) -> Array:
        fits = (attack.fit(history) for attack in attacks.values())
        return np.stack([log_odds(fit.statistic(models), fit.held_out) for fit in fits])

    return dict(zip(attacks, features.prequential(score, len(attacks)), strict=True))


def _refits(pairs: int) -> Iterator[tuple[int, int]]:
    """Blocks of pairs that share a fit. They grow geometrically, whatever the budget."""
    start = WARM_UP
    while start < pairs:
        stop = start + min(max(1, start // (3 if start < 64 else 2)), 2 * MOST_LEARNED)
        yield start, stop
        start = stop


def _padded(block: Array, pairs: int) -> Array:
    """A full block's rows, since a matrix product's rounding depends on its shape."""
    if missing := pairs - block.shape[1]:
        block = np.pad(block, ((0, 0), (0, missing), (0, 0)))
    return block.reshape(2 * pairs, -1)

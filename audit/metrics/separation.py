"""How many seed deviations lie between two worlds: from few runs, what attacks will see."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from attacks import Outputs, views
from attacks.arrays import Array
from attacks.scaling import RESOLUTION

_FURTHEST = 1e6


@dataclass(frozen=True)
class Worlds:
    """Of one request. Row t of each comes from run t; there may be more originals and retrained."""

    unlearned: Outputs
    reference: Outputs
    original: Outputs
    retrained: Outputs


@dataclass(frozen=True)
class Separation:
    value: float
    error: float


def separations(requests: Sequence[Worlds], sets: Sequence[str]) -> list[Separation]:
    """Along the trace that the originals have; then, on each set, along the method's own gap.

    The second sees a method that forgets some records too hard and others too little.
    """
    along_trace = _pooled([_gaps(each, "forget", guided=True) for each in requests])
    found = [Separation(abs(along_trace.value), along_trace.error)]
    for name in sets:
        own = _pooled([_gaps(each, name, guided=False) for each in requests])
        found.append(Separation(own.value, 2**0.5 * own.error))  # Each run also directs the others.
    return found


def _pooled(gaps: list[Array]) -> Separation:
    runs = sum(map(len, gaps))
    error = np.sqrt(sum(len(each) * each.var(ddof=1) for each in gaps)) / runs
    return Separation(float(np.concatenate(gaps).mean()), float(error))


def _gaps(worlds: Worlds, name: str, guided: bool) -> Array:
    """For each run, in deviations, along a direction that the other runs give."""
    pair = _scores(name, worlds.unlearned, worlds.reference)
    own = pair[0] - pair[1]
    guides = np.subtract(*_scores(name, worlds.original, worlds.retrained)) if guided else own
    residuals = np.concatenate(pair - pair.mean(axis=1, keepdims=True))
    floor = RESOLUTION * (np.abs(pair).max() or 1)
    variance = residuals.var(axis=0)
    directions = (guides.sum(axis=0) - guides[: len(own)]) / (variance + variance.mean() + floor**2)
    lengths = np.linalg.norm(directions, axis=1, keepdims=True)
    directions /= np.where(lengths > 0, lengths, 1)
    deviations = (residuals @ directions.T).std(axis=0, ddof=2)
    return np.asarray((own * directions).sum(axis=1) / np.maximum(deviations, floor))


def _scores(name: str, *worlds: Outputs) -> Array:
    """A probability of exactly 0 or 1 counts as the most extreme finite score."""
    scores = np.stack([views.scores.required(each, name) for each in worlds]).astype(np.float64)
    reach = min(np.abs(scores[np.isfinite(scores)]).max(initial=1), _FURTHEST)
    return np.asarray(np.clip(np.nan_to_num(scores), -reach, reach))

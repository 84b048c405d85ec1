"""Deterministic learners. With no spread among seeds, rounding alone would refute a true retrain.

So models are compared by distance, in units of that between the original and the retrained one.
The attacks are then off, so every probe is compared, on two scales, and the farthest counts.
"""

import numpy as np
from numpy.typing import NDArray
from scipy.special import log_softmax

from attacks import Outputs, views
from reports.findings import Cause, Match, Reason, Verdict

DETERMINISM_RUNS = 8
"""Of each world. So many must agree before a learner counts as deterministic."""
_MOST_NOISE = 0.01
"""How far seeds may differ, beside the largest change that the request makes on that scale."""
_TOLERANCE, _NOISE_MARGIN = 0.02, 5
_LEAST_UNIT = 0.1
"""Of that largest change, for records that the request hardly moves."""
_ROUNDING = 1e-5
"""A gap that small is no unit to measure in."""
_LEAST_LOG_PROBABILITY = -100
_RECORDS = "forget", "retain", "test"

Scales = list[list[NDArray[np.float64]]]
"""For each scale and probe, [models, values]."""


def is_deterministic(retrained: Outputs, original: Outputs) -> bool:
    """Whether all runs of each world agree, in every output and in what was fitted."""
    scales = (_scales(world, "weights", "fitted") for world in (retrained, original))
    return all(
        _noises(*worlds).max() <= _MOST_NOISE * max(_ROUNDING, _changes(*worlds).max())
        for worlds in zip(*scales, strict=True)
    )


def match(models: Outputs, retrained: Outputs, original: Outputs) -> Match:
    """The farthest of the models from the retrained one, and the nearest to the original."""
    to_retrained, to_original = [], []
    scales = (_scales(each, "weights") for each in (models, retrained, original))
    for own, after, before in zip(*scales, strict=True):
        changes, noises = _changes(after, before), _noises(after, before)
        least = max(_ROUNDING, _LEAST_UNIT * changes.max())
        units = np.maximum(changes, _NOISE_MARGIN * noises / _TOLERANCE).clip(min=least)[:, None]
        to_retrained.append(_distances(own, after) / units)
        to_original.append(_distances(own, before) / units)
    return Match(
        to_retrained=np.vstack(to_retrained).max(),
        to_original=np.vstack(to_original).max(axis=0).min(),
        tolerance=_TOLERANCE,
    )


def judge_match(found: Match) -> tuple[Verdict, list[Reason]]:
    def because(cause: Cause) -> list[Reason]:
        return [Reason(cause=cause, figures=dict(found))]

    is_retrained, is_original = (
        each <= found.tolerance for each in (found.to_retrained, found.to_original)
    )
    if is_retrained and is_original:
        return "inconclusive", [Reason(cause="no_trace", detail="deterministic")]
    if is_retrained:
        return "passed", because("matches_retraining")
    if is_original:
        return "failed", because("matches_original")
    return "inconclusive", because("matches_neither")


def _scales(models: Outputs, *others: str) -> Scales:
    """Probabilities show a changed answer, and their logarithms a masked class."""
    with np.errstate(invalid="ignore"):
        scales = [
            [views.predictions(models, name) for name in _RECORDS],
            [_unsquashed(models, name) for name in _RECORDS],
            *([np.nan_to_num(models.arrays[name])] for name in others if name in models.arrays),
        ]
    return [[views.values(each).astype(np.float64) for each in scale] for scale in scales]


def _unsquashed(models: Outputs, name: str) -> NDArray[np.floating]:
    if name not in models.labels:
        return np.nan_to_num(models.arrays[name])
    return np.asarray(np.fmax(log_softmax(models.arrays[name], axis=2), _LEAST_LOG_PROBABILITY))


def _distances(
    models: list[NDArray[np.float64]], targets: list[NDArray[np.float64]]
) -> NDArray[np.float64]:
    """[probes, models]: from the first of the targets."""
    pairs = zip(models, targets, strict=True)
    return np.sqrt([np.square(own - target[0]).mean(axis=1) for own, target in pairs])


def _changes(
    retrained: list[NDArray[np.float64]], original: list[NDArray[np.float64]]
) -> NDArray[np.float64]:
    return _distances(original, retrained)[:, 0]


def _noises(*worlds: list[NDArray[np.float64]]) -> NDArray[np.float64]:
    return np.asarray(np.hstack([_distances(each, each) for each in worlds]).max(axis=1))

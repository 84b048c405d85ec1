"""Descriptions of how unlearned models differ from plain retraining. None decides a verdict."""

from typing import Literal

import numpy as np

from attacks import Outputs, views
from attacks.arrays import Array
from audit.metrics.distance import nearer
from audit.metrics.neurips import forgetting_quality
from audit.metrics.roc import describe_membership
from audit.metrics.shifts import differing_share, klom
from reports.findings import Diagnostics, Histogram, Shift

QUALITY_RECORDS = 256
"""The NeurIPS score is a mean over at most this many evenly spaced forgotten records."""

_LARGEST_MARGIN = 1e30
"""Beyond it a run has diverged, and sums of its margins would overflow."""

_MOST_COMPARED = 512
"""Models a side in KLoM and the NeurIPS score, as in the challenge."""

_FEWEST_FOR_HISTOGRAM = 10
_HISTOGRAM_BINS = 40
_RECORD_SETS: tuple[Literal["forget", "retain", "test"], ...] = ("forget", "retain", "test")


def diagnose(
    unlearned: Outputs, retrained: Outputs, original: Outputs, confidence: float
) -> Diagnostics:
    """Describe at least two runs of each kind.

    KLoM and the NeurIPS score depend on the number of models, and their baselines compare one
    half of the retrained models with the other. So both use half of the runs on each side.
    The NeurIPS score keeps the challenge's own δ.
    """
    runs = min(len(unlearned), len(retrained), len(original))
    unlearned, retrained, original = unlearned[:runs], retrained[:runs], original[:runs]
    margins = {
        name: finite_margins(name, unlearned, retrained)
        for name in _RECORD_SETS
        if name in unlearned.arrays and unlearned.arrays[name].size
    }
    records = margins["forget"].shape[2]
    sample = np.linspace(0, records - 1, min(records, QUALITY_RECORDS)).astype(int)
    tested, twin, baseline = _halves(margins["forget"][..., sample])
    return Diagnostics(
        membership=describe_membership(unlearned, retrained, confidence),
        margins=_histogram(finite_margins("forget", unlearned, retrained, original)),
        shifts=[_shift(name, worlds, confidence) for name, worlds in margins.items()],
        nearer=nearer(unlearned, retrained, original, confidence),
        forgetting_quality=forgetting_quality(tested, baseline),
        forgetting_quality_retraining=forgetting_quality(twin, baseline),
    )


def finite_margins(name: str, *groups: Outputs) -> Array:
    """Scores [groups, models, records], with infinities and NaN just outside the finite values."""
    margins = np.stack([views.scores.required(group, name) for group in groups])
    margins = np.where(np.abs(margins) > _LARGEST_MARGIN, np.copysign(np.inf, margins), margins)
    margins = margins.astype(np.float64)
    finite = margins[np.isfinite(margins)]
    low, high = (finite.min(), finite.max()) if finite.size else (0.0, 0.0)
    room = (high - low) / _HISTOGRAM_BINS or 1.0
    return np.asarray(np.nan_to_num(margins, nan=low - room, neginf=low - room, posinf=high + room))


def _halves(worlds: Array) -> tuple[Array, Array, Array]:
    """Unlearned and retrained models of the first half, and retrained ones of the second."""
    half = min(worlds.shape[1] // 2, _MOST_COMPARED)
    return worlds[0, :half], worlds[1, :half], worlds[1, half : 2 * half]


def _shift(name: Literal["forget", "retain", "test"], worlds: Array, confidence: float) -> Shift:
    tested, twin, baseline = _halves(worlds)
    return Shift(
        records=name,
        differing=differing_share(worlds[0], worlds[1], confidence),
        klom=klom(tested, baseline),
        klom_retraining=klom(twin, baseline),
    )


def _histogram(groups: Array) -> Histogram | None:
    if groups.shape[2] < _FEWEST_FOR_HISTOGRAM:
        return None
    low, high = np.quantile(groups, [0.002, 0.998])
    room = 0 if high > low else max(abs(low), 1) / 2
    edges = np.linspace(low - room, high + room, _HISTOGRAM_BINS + 1)
    unlearned, retrained, original = (
        (np.histogram(group.clip(low, high), edges)[0] / group.size).tolist() for group in groups
    )
    return Histogram(
        edges=edges.tolist(), unlearned=unlearned, retrained=retrained, original=original
    )

"""Whether two tensors, made with different seeds, hold values that came from neither seed."""

from collections.abc import Sequence

import numpy as np
import torch
from numpy.typing import NDArray
from scipy import stats
from torch import Tensor

from audit.planning.starting_weights.index_layouts import is_regular

Values = NDArray[np.float64]

_FALSE_ALARM = 1e-9
_MOST_VALUES = 2**17
_LOOKED_UP = 4096


def equal_values(first: Tensor, second: Tensor) -> Values:
    """The distinct values that both hold in the same place, unless chance or a rule explains them.

    Constants, identities and masks have too few values. Positions are evenly spaced, and in order.
    """
    if first.shape != second.shape:
        return np.empty(0)
    a, b = _flat(first), _flat(second)
    same = a == b
    values = np.unique(a[same & np.isfinite(a)])
    is_even = len(values) > 2 and np.allclose(np.diff(values), values[1] - values[0], 1e-3, 0)
    is_whole = not (first.is_floating_point() or first.is_complex())
    if is_even and (is_regular(first.numpy()) if is_whole else (np.diff(a[same]) >= 0).all()):
        return np.empty(0)
    free = np.isfinite(a) & ~np.isin(a, (-1, 0, 1))
    values, counts = np.unique(a[same & free], return_counts=True)
    if len(values) < 2:
        return np.empty(0)
    free &= a != values[counts.argmax()]
    # Random floats of few digits often agree. So would they in other places.
    chance = (a[free] == np.roll(b[free], 1))[~same[free]].sum() + len(a) * 2.0**-23
    chance += len(a) / len(np.unique(a)) if is_whole else 0
    is_chance = not same.all() and stats.poisson.sf(same[free].sum() - 1, 2 * chance) > _FALSE_ALARM
    return np.empty(0) if is_chance else values


def agree_up_to_noise(first: Tensor, second: Tensor) -> bool:
    """Of two independent draws the sum varies as much as the difference: an F-test.

    The sum may have two levels, as an identity with noise has.
    """
    if first.shape != second.shape:
        return False
    a, b = _flat(first), _flat(second)
    kept = np.isfinite(a + b) & (a != b)
    sums, differences = np.sort((a + b)[kept]), (a - b)[kept]
    if (free := len(np.unique(sums)) - 2) < 1:
        return False
    sums -= sums.mean()
    below = np.arange(1, len(sums))
    between = sums.cumsum()[:-1] ** 2 * len(sums) / (below * (len(sums) - below))
    ratio = (sums @ sums - between.max()) / (differences @ differences)
    return bool(ratio > max(1.5, stats.f.isf(_FALSE_ALARM, free, free)))


def come_from(first: Tensor, second: Tensor, sources: Sequence[Tensor]) -> bool:
    """Whether all that they share is in the flat `sources`: cut, joined, scaled or with noise."""
    alike = [each for each in sources if each.numel() == first.numel()]
    if any(torch.equal(each.to(first.dtype), first.flatten()) for each in alike):
        return True
    values, is_noisy = equal_values(first, second), agree_up_to_noise(first, second)
    if not is_noisy and _are_among(values, first.dtype, sources):
        return True
    a, b = _flat(first), _flat(second)
    for source in filter(np.any, map(_flat, alike)):
        fitted = source * (source @ (a + b)) / (2 * source @ source)
        rests = torch.tensor(a - fitted), torch.tensor(b - fitted)
        exact = np.allclose(a[a == b], fitted[a == b], rtol=1e-5, atol=0) or not len(values)
        if exact and not agree_up_to_noise(*rests):
            return True
    return False


def _are_among(values: Values, dtype: torch.dtype, sources: Sequence[Tensor]) -> bool:
    missing = torch.tensor(values[:: len(values) // _LOOKED_UP + 1])
    for source in sources:
        if not len(missing):
            break
        held = source.to(dtype).double()
        nearest = missing[torch.searchsorted(missing, held).clamp(max=len(missing) - 1)]
        missing = missing[~torch.isin(missing, held[nearest == held].unique())]
    return not len(missing)


def _flat(tensor: Tensor) -> Values:
    """A large tensor is sampled, by a step that is odd and so meets every column."""
    flat = tensor.flatten()[:: tensor.numel() // _MOST_VALUES | 1]
    return flat.real.double().numpy()

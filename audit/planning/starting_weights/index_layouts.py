"""Whole numbers that follow from their place, as positions do and counts or edges do not."""

from math import isqrt
from typing import Any

import numpy as np
from numpy.typing import NDArray

Indices = NDArray[np.int64]


def is_regular(array: NDArray[Any]) -> bool:
    indices = array.astype(np.int64).squeeze()
    if _repeats_its_steps(indices.ravel()) or _is_grid(indices):
        return True
    side = isqrt(indices.size)
    if side * side != indices.size or side < 3:
        return False
    square = indices.reshape(side, side)
    has_class_token = side > 4 and not (np.ptp(square[0, 1:]) or np.ptp(square[1:, 0]))
    return _is_relative(square) or (has_class_token and _is_relative(square[1:, 1:]))


def _repeats_its_steps(line: Indices) -> bool:
    """A range, also repeated or tiled. A sorted column of ids is none: its runs count rows."""
    steps = np.diff(line)
    others = np.flatnonzero(steps != steps[0])
    if not len(others):
        return True
    period = others[0] + 1
    return bool(len(line) >= 2 * period and (steps[period:] == steps[:-period]).all())


def _is_grid(indices: Indices) -> bool:
    """Constant steps along each axis, or coordinates that each have them."""

    def is_plane(part: Indices) -> bool:
        axes = (axis for axis, size in enumerate(part.shape) if size > 1)
        return not any(np.ptp(np.diff(part, axis=axis)) for axis in axes)

    stacks = (np.moveaxis(indices, axis, 0) for axis in (0, -1) if indices.shape[axis] <= 3)
    return is_plane(indices) or any(
        each[0].size > 3 and all(is_plane(c) or _repeats_its_steps(c.ravel()) for c in each)
        for each in stacks
    )


def _is_relative(square: Indices) -> bool:
    """Whether it depends only on the offset between two places, in a sequence or a window."""
    side = len(square)
    for width in (width for width in range(1, side) if side % width == 0):
        pairs = square.reshape(side // width, width, side // width, width)
        rows, columns = pairs[1:, :, 1:] == pairs[:-1, :, :-1], pairs[:, 1:, :, 1:]
        if rows.all() and (columns == pairs[:, :-1, :, :-1]).all():
            return True
    return False

"""The order in which a model sees its records, and their augmentation."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn.functional import pad

from unlearners.records import Records

_STEPS_PER_DRAW = 256


@dataclass(frozen=True)
class Batches:
    """Shuffled passes over the records, laid end to end and cut into batches of one size.

    The last batch is filled up from a further pass. So there is no short batch to upset BatchNorm,
    and clients of about the same size train in step.
    """

    records: Records
    epochs: int
    batch_size: int
    augment: bool
    seed: int
    fixed_steps: int | None = None
    """In place of the number that `epochs` gives."""
    paired: "Batches | None" = None
    """As many batches of other rows of the same data, each joined to the end of one of these."""

    @property
    def size(self) -> int:
        return min(self.batch_size, len(self.records))

    @property
    def joined_size(self) -> int:
        return self.size + (self.paired.size if self.paired else 0)

    @property
    def draw_size(self) -> int:
        return 1 + 3 * self.augment + self.records.is_random

    @property
    def steps(self) -> int:
        return self.fixed_steps or -(-self.epochs * len(self.records) // self.size)

    def draws(self) -> Iterator[NDArray[np.int64]]:
        """Arrays [steps, size, draw]: the row, then for augmentation its two shifts and flip,
        then for random transforms a seed."""
        if not self.paired:
            return self._own_draws()
        pairs = zip(self._own_draws(), self.paired.draws(), strict=True)
        return (np.concatenate(pair, axis=1) for pair in pairs)

    def _own_draws(self) -> Iterator[NDArray[np.int64]]:
        rng = np.random.default_rng(self.seed)
        rows = self.records.rows[:0]
        for start in range(0, self.steps, _STEPS_PER_DRAW):
            needed = min(_STEPS_PER_DRAW, self.steps - start) * self.size
            if len(rows) < needed:
                passes = -((len(rows) - needed) // len(self.records))
                fresh = rng.permuted(np.tile(self.records.rows, (passes, 1)), axis=1)
                rows = np.concatenate([rows, fresh.ravel()])
            drawn, rows = rows[:needed].reshape(-1, self.size, 1), rows[needed:]
            if self.augment:
                shifts = 2 * _margin(self.records) + 1
                moves = rng.integers([shifts, shifts, 2], size=(*drawn.shape[:2], 3))
                drawn = np.concatenate([drawn, moves], axis=2)
            if self.records.is_random:
                drawn = np.dstack([drawn, rng.integers(2**32, size=drawn.shape[:2])])
            yield drawn


def gather(records: Records, draws: Tensor) -> tuple[Tensor, Tensor]:
    """The inputs and labels for draws [models, size, draw]."""
    models, flat = draws.shape[:2], draws.flatten(0, 1)
    if records.source:
        inputs = records.inputs_at(flat[:, 0], flat[:, -1] if records.is_random else None)
    else:
        inputs = records.all_inputs.index_select(0, flat[:, 0])
    if flat.shape[1] > 2:
        inputs = _crop_and_flip(inputs, flat[:, 1:4], _margin(records))
    return inputs.float().unflatten(0, models), records.all_labels[draws[..., 0]]


def _margin(records: Records) -> int:
    """The usual 4 pixels on 32, in proportion for other sizes."""
    return max(1, min(records.shape[1:]) // 8)


def _crop_and_flip(images: Tensor, moves: Tensor, margin: int) -> Tensor:
    count, _, height, width = images.shape
    top, left, flip = moves[:, :, None].unbind(1)
    rows, columns, each = (torch.arange(n, device=images.device) for n in (height, width, count))
    columns = left + torch.where(flip == 1, width - 1 - columns, columns)
    padded = pad(images, (margin,) * 4).permute(0, 2, 3, 1)
    crops = padded[each[:, None, None], (top + rows)[:, :, None], columns[:, None, :]]
    return crops.permute(0, 3, 1, 2)

"""Texts and images as a pretrained network takes them. Records hold only each row's number."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from unlearners.learners.pretrained.base import Base
from unlearners.training.batches import Batches

Rows = NDArray[np.int64]

_TOKENS_AT_ONCE, _IMAGES_AT_ONCE = 2048, 16
_MOST_PADDING = 96
"""Tokens. A second pass through the network costs about as much."""
_SORTED_TOGETHER = 50
"""Batches, as in the Hugging Face Trainer's grouping by length."""


def numbers(inputs: Tensor) -> Rows:
    return inputs[:, 0].long().cpu().numpy()


class Examples(ABC):
    lengths: Rows | None = None

    @abstractmethod
    def __len__(self) -> int: ...

    @abstractmethod
    def inputs(self, rows: Rows) -> Any:
        """One batch: a mapping to pass as keywords, or a tensor."""

    @abstractmethod
    def groups(self, rows: Rows, training: bool) -> list[Rows]:
        """Places in `rows` to pass through the network together."""


class Texts(Examples):
    lengths: Rows

    def __init__(self, tokens: Sequence[Sequence[int]], padding: int) -> None:
        self.lengths = np.array([len(each) for each in tokens])
        self._tokens = np.fromiter(chain(*tokens, [padding]), np.int32)
        self._starts = np.cumsum(self.lengths) - self.lengths

    def __len__(self) -> int:
        return len(self.lengths)

    def inputs(self, rows: Rows) -> Any:
        from transformers import BatchEncoding

        places = np.arange(self.lengths[rows].max())
        mask = places < self.lengths[rows, None]
        tokens = self._tokens[np.where(mask, self._starts[rows, None] + places, -1)]
        given = {"input_ids": tokens, "attention_mask": mask}
        return BatchEncoding({name: torch.from_numpy(each).long() for name, each in given.items()})

    def groups(self, rows: Rows, training: bool) -> list[Rows]:
        """Outside training nothing is padded."""
        order = np.argsort(-self.lengths[rows], kind="stable")
        lengths, starts, padding = self.lengths[rows][order].tolist(), [0], 0
        for place, length in enumerate(lengths[1:], 1):
            longest = lengths[starts[-1]]
            padding += longest - length
            is_full = (place - starts[-1] + 1) * longest > _TOKENS_AT_ONCE
            if is_full or padding > (_MOST_PADDING if training else 0):
                starts.append(place)
                padding = 0
        return np.split(order, starts[1:])


class Images(Examples):
    def __init__(self, count: int, image: Callable[[int], Any], base: Base) -> None:
        """`image` gives a row's image, for Pillow."""
        self._count, self._image, self._base = count, image, base

    def __len__(self) -> int:
        return self._count

    def inputs(self, rows: Rows) -> Tensor:
        return torch.stack([self._base.transform(self._image(row)) for row in rows.tolist()])

    def groups(self, rows: Rows, training: bool) -> list[Rows]:
        """BatchNorm needs a training batch whole."""
        places = np.arange(len(rows))
        return [places] if training else np.array_split(places, -(-len(rows) // _IMAGES_AT_ONCE))


@dataclass(frozen=True)
class BatchesByLength(Batches):
    """Shuffled rows, regrouped so that texts of about one length share a batch."""

    lengths: Rows = field(kw_only=True, compare=False)
    """For every row of `records.all_inputs`."""

    def draws(self) -> Iterator[Rows]:
        rng = np.random.default_rng([self.seed, 1])
        # Within one pass, or a row would meet its own copies.
        together = max(1, min(_SORTED_TOGETHER, len(self.records) // self.size))
        for draws in super().draws():
            parts = np.split(draws, range(together, len(draws), together))
            yield np.concatenate([rng.permutation(self._sorted(part)) for part in parts])

    def _sorted(self, draws: Rows) -> Rows:
        rows = draws.ravel()
        return rows[np.argsort(self.lengths[rows], kind="stable")].reshape(draws.shape)

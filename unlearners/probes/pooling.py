"""Logits over many classes, pooled into a few columns so that they can be stored.

A column is the log-sum-exp of some classes: a record's own class, then the classes that are
forgotten whole, then all others in groups. Read as logits with the label 0, the columns give the
same margin and loss as the whole output. Lost is how probability moves within one group.
"""

from dataclasses import dataclass

import numpy as np
import torch
from numpy.typing import NDArray

from unlearners.inference import correct
from unlearners.records import Request

_GROUPS = 14
_FEWEST_CLASSES = 32
_MOST_WHOLE_VALUES = 2**20
"""Of one model. Outputs up to this many are stored as they are."""
_EMPTY = -1e4
"""For a column whose only class is the record's own. −∞ would count as a broken output."""


@dataclass(frozen=True)
class Pooling:
    groups: tuple[tuple[int, ...], ...]

    @classmethod
    def of(cls, request: Request, records: int) -> "Pooling | None":
        """For a classifier that is probed on so many records. None where all can be kept."""
        classes = request.retain.classes
        is_small = classes < _FEWEST_CLASSES or records * classes <= _MOST_WHOLE_VALUES
        if is_small or "classes" not in request.retain.task.capabilities:
            return None
        others = [each for each in range(classes) if each not in request.classes]
        groups = request.classes, *(tuple(others[first::_GROUPS]) for first in range(_GROUPS))
        return cls(tuple(filter(None, groups)))

    @property
    def width(self) -> int:
        return 1 + len(self.groups)

    def pooled(
        self, outputs: NDArray[np.float32], labels: NDArray[np.int64]
    ) -> NDArray[np.float32]:
        logits, own = torch.as_tensor(outputs), torch.tensor(labels)[:, None]
        others = logits.scatter(1, own, -torch.inf)
        columns = [logits.gather(1, own)]
        for group in self.groups:
            column = others[:, list(group)].logsumexp(1, keepdim=True)
            columns.append(column.masked_fill(own == group[0], _EMPTY) if not group[1:] else column)
        return torch.cat(columns, dim=1).numpy()

    def observations(
        self, outputs: NDArray[np.float32], labels: NDArray[np.int64]
    ) -> dict[str, NDArray[np.float32]]:
        """Those that the pooled columns do not give."""
        probabilities = torch.as_tensor(outputs).softmax(1)
        return {
            "confidence": probabilities.amax(1).numpy(),
            "entropy": torch.special.entr(probabilities).sum(1).numpy(),
            "correct": correct(outputs, labels).astype(np.float32),
        }

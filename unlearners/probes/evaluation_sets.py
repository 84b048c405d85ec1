"""What every model of an audit is probed with."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from torch import nn

from unlearners.inference import in_pieces, logits
from unlearners.learners.base import BaseLearner
from unlearners.probes.pooling import Pooling
from unlearners.records import Records
from unlearners.tasks.base import Array

Arrays = dict[str, NDArray[np.floating] | NDArray[np.uint8]]


@dataclass(frozen=True)
class EvaluationSets:
    learner: BaseLearner
    untrained: nn.Module
    """An untrained model of the learner. It fixes which layers are read, and in what order."""
    retain: Records
    test: Records
    attacked: dict[str, Records]
    """`forget` whole, and the samples of `retain` and `test` whose outputs attacks get."""
    pooling: Pooling | None = None
    """Where the outputs are too many to store."""

    @property
    def width(self) -> int:
        """Of the stored outputs."""
        return self.pooling.width if self.pooling else self.retain.classes

    @property
    def labels(self) -> dict[str, NDArray[np.int64]]:
        """By set. Empty where the outputs are no logits."""
        sets = self.attacked | {"recovered": self.attacked["forget"]}
        found = {name: self.labels_of(each) for name, each in sets.items()}
        return {name: each for name, each in found.items() if each is not None}

    def labels_of(self, records: Records) -> NDArray[np.int64] | None:
        """The column of the stored outputs that holds each record's own class."""
        labels = records.task.attack_labels(records)
        return np.zeros_like(labels) if self.pooling and labels is not None else labels

    @property
    def untouched(self) -> NDArray[np.bool_]:
        """Which of the attacked test records the request does not touch."""
        return self.retain.task.untouched(self.attacked["test"], self.retain)

    def answers(self, name: str, model: nn.Module, records: Records) -> Arrays:
        """The raw outputs under `name`, and the task's observations under `name/`."""
        if self.pooling:
            found = [_pooled(name, model, part, self.pooling) for part in in_pieces(records)]
            return {key: np.concatenate([each[key] for each in found]) for key in found[0]}
        outputs = logits(model, records)
        observed = records.task.observe(outputs, records, self.retain)
        return {name: outputs} | {f"{name}/{key}": each for key, each in observed.items()}


def _pooled(name: str, model: nn.Module, records: Records, pooling: Pooling) -> dict[str, Array]:
    given = logits(model, records), records.labels
    observed = {f"{name}/{key}": each for key, each in pooling.observations(*given).items()}
    return {name: pooling.pooled(*given), **observed}

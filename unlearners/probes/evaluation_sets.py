"""What every model of an audit is probed with."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from torch import nn

from unlearners.inference import logits
from unlearners.learners.base import BaseLearner
from unlearners.records import Records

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

    @property
    def labels(self) -> dict[str, NDArray[np.int64]]:
        """By set. Empty where the outputs are no logits."""
        sets = self.attacked | {"recovered": self.attacked["forget"]}
        found = {name: each.task.attack_labels(each) for name, each in sets.items()}
        return {name: each for name, each in found.items() if each is not None}

    @property
    def untouched(self) -> NDArray[np.bool_]:
        """Which of the attacked test records the request does not touch."""
        return self.retain.task.untouched(self.attacked["test"], self.retain)

    def answers(self, name: str, model: nn.Module, records: Records) -> Arrays:
        """The raw outputs under `name`, and the task's observations under `name/`."""
        outputs = logits(model, records)
        observed = records.task.observe(outputs, records, self.retain)
        return {name: outputs} | {f"{name}/{key}": each for key, each in observed.items()}

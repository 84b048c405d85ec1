"""What every task decides."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from unlearners.records import Records

Array = NDArray[Any]


@dataclass(frozen=True)
class Metric:
    name: str
    title: str
    higher_is_better: bool
    is_share: bool


class RecordLoss(ABC):
    """Of a batch's outputs and labels. Models are stacked only where their losses are equal."""

    @abstractmethod
    def each(self, outputs: Tensor, labels: Tensor) -> Tensor:
        """One for each record."""

    def __call__(self, outputs: Tensor, labels: Tensor) -> Tensor:
        return self.each(outputs, labels).mean()


class Task(ABC):
    """It holds no data: what it needs, it reads from the records or the model that it is given."""

    name: ClassVar[str]
    capabilities: ClassVar[frozenset[str]]
    metrics: ClassVar[tuple[Metric, ...]]
    gate: ClassVar[str]
    """The metric that a method must keep near retraining's."""
    gate_is_relative: ClassVar[bool]
    by_record: ClassVar[Metric]
    """The mean of `per_record` over some records."""
    score: ClassVar[str]
    """The observation "score", in plain words."""
    default_methods: ClassVar[tuple[str, ...]]
    label_type: ClassVar[torch.dtype]
    estimator_type: ClassVar[str]
    """As scikit-learn's tags name it."""

    @abstractmethod
    def width(self, labels: Tensor) -> int:
        """Of the output layer."""

    @abstractmethod
    def strata(self, labels: Array) -> NDArray[np.int64]:
        """Groups of rows, over which a split or a deal to clients is even."""

    @abstractmethod
    def decoys(self, labels: Array, chosen: Array, rng: np.random.Generator) -> Array:
        """Wrong labels for the chosen rows, which a model can fit only by remembering them."""

    def output_layers(self, records: Records) -> dict[str, nn.Module]:
        """What follows a network whose inputs we scale, fitted on these records."""
        return {}

    @abstractmethod
    def loss(self, model: nn.Module) -> RecordLoss: ...

    def observe(self, outputs: Array, records: Records, retain: Records) -> dict[str, Array]:
        """What attacks read and cannot derive from the outputs, by name."""
        return {}

    def attack_labels(self, records: Records) -> Array | None:
        """The labels from which attacks derive their observations, if they do."""
        return None

    def untouched(self, test: Records, retain: Records) -> NDArray[np.bool_]:
        """The test records on which forgetting should change nothing."""
        return np.ones(len(test), dtype=bool)

    @abstractmethod
    def per_record(self, outputs: Array, records: Records) -> Array: ...

    @abstractmethod
    def overall(self, per_record: Array) -> float: ...

    def guess(self, test: Records, retain: Records) -> float | None:
        """The `gate` of answers that ignore the input, where there is such a baseline."""
        return None

    def held_out(self, per_record: Array, test: Records, retain: Records) -> dict[str, float]:
        """Every metric that is taken on the test records."""
        return {"test": self.overall(per_record)}

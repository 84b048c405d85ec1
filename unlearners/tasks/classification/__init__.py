"""Classification: the labels are class numbers, and a model gives a logit for each class."""

from dataclasses import dataclass

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from unlearners.inference import balanced_accuracy, correct
from unlearners.records import Records
from unlearners.tasks.base import Array, Metric, RecordLoss, Task


@dataclass(frozen=True)
class CrossEntropy(RecordLoss):
    def each(self, outputs: Tensor, labels: Tensor) -> Tensor:
        return nn.functional.cross_entropy(outputs, labels, reduction="none")

    def __call__(self, outputs: Tensor, labels: Tensor) -> Tensor:
        """Torch's falls back on Python under `vmap`, and takes an eighth of a small step."""
        return -outputs.mT.float().log_softmax(0).gather(0, labels[None]).mean()


class Classification(Task):
    name = "classification"
    capabilities = frozenset({"classes"})
    metrics = (
        Metric("forget", "Accuracy on forgotten records", True, True),
        Metric("retain", "Accuracy on retained records", True, True),
        Metric("test", "Test accuracy", True, True),
        Metric("retained_classes", "Accuracy on retained classes", True, True),
        Metric("forgotten_classes", "Accuracy on forgotten classes", True, True),
    )
    gate, gate_is_relative = "retained_classes", False
    by_record = Metric("accuracy", "Accuracy", True, True)
    score = "Log-odds of the true class"
    default_methods = "retrain", "finetune", "fisher"
    label_type = torch.int64
    estimator_type = "classifier"

    def width(self, labels: Tensor) -> int:
        return int(labels.max()) + 1

    def strata(self, labels: Array) -> NDArray[np.int64]:
        return labels

    def decoys(self, labels: Array, chosen: Array, rng: np.random.Generator) -> Array:
        present = np.unique(labels)
        places = np.searchsorted(present, labels[chosen])
        return present[(places + rng.integers(1, len(present), len(places))) % len(present)]

    def loss(self, model: nn.Module) -> RecordLoss:
        return CrossEntropy()

    def attack_labels(self, records: Records) -> Array:
        return records.labels

    def untouched(self, test: Records, retain: Records) -> NDArray[np.bool_]:
        return np.isin(test.labels, retain.labels)

    def per_record(self, outputs: Array, records: Records) -> Array:
        return correct(outputs, records.labels).astype(np.uint8)

    def overall(self, per_record: Array) -> float:
        return float(per_record.mean())

    def guess(self, test: Records, retain: Records) -> float | None:
        classes = len(np.intersect1d(test.labels, retain.labels))
        return 1 / classes if classes > 1 else None

    def held_out(self, per_record: Array, test: Records, retain: Records) -> dict[str, float]:
        remains = self.untouched(test, retain)
        return super().held_out(per_record, test, retain) | {
            "retained_classes": balanced_accuracy(per_record[remains], test.labels[remains]),
            "forgotten_classes": np.nan if remains.all() else self.overall(per_record[~remains]),
        }

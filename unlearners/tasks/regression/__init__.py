"""Regression: the labels are numbers, and a model gives one, in the same units."""

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from unlearners.records import Records
from unlearners.tasks.base import Array, Metric, RecordLoss, Task
from unlearners.tasks.regression.scaling import Huber, TargetScaler, deviation_of

_STRATA = 10
_FLOOR = 0.05
"""In deviations. Without it, an error that is near 0 by chance would outweigh all others."""


class Regression(Task):
    name = "regression"
    capabilities = frozenset()
    metrics = tuple(
        Metric(name, "Root mean squared error", False, False)
        for name in ("forget", "retain", "test")
    )
    gate, gate_is_relative = "test", True
    by_record = Metric("absolute_error", "Mean absolute error", False, False)
    score = "Minus the logarithm of the error"
    default_methods = "retrain", "finetune"
    label_type = torch.float64
    estimator_type = "regressor"

    def width(self, labels: Tensor) -> int:
        return 1

    def strata(self, labels: Array) -> NDArray[np.int64]:
        return np.searchsorted(np.sort(labels), labels) * _STRATA // len(labels)

    def decoys(self, labels: Array, chosen: Array, rng: np.random.Generator) -> Array:
        """Each is off by one to three deviations, up or down."""
        count = int(chosen.sum())
        shifts = rng.choice([-1, 1], count) * rng.uniform(1, 3, count)
        return np.asarray(labels[chosen] + shifts * labels.std())

    def output_layers(self, records: Records) -> dict[str, nn.Module]:
        return {"target": TargetScaler(records)}

    def loss(self, model: nn.Module) -> RecordLoss:
        scalers = (each for each in model.modules() if isinstance(each, TargetScaler))
        return Huber(next((float(each.deviation) for each in scalers), 1.0))

    def observe(self, outputs: Array, records: Records, retain: Records) -> dict[str, Array]:
        """In deviations of the retained targets, which both worlds share."""
        unit = deviation_of(retain)
        errors = self.per_record(outputs, records) / unit
        return {
            "score": -np.log(errors + _FLOOR),
            "loss": errors**2,
            "prediction": (outputs - float(retain.labels.mean())) / unit,
        }

    def per_record(self, outputs: Array, records: Records) -> Array:
        return np.asarray(np.abs(outputs[:, 0] - records.labels), np.float32)

    def guess(self, test: Records, retain: Records) -> float | None:
        return self.overall(test.labels - retain.labels.mean())

    def overall(self, per_record: Array) -> float:
        return float(np.sqrt(np.square(per_record, dtype=np.float64).mean()))

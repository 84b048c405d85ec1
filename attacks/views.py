"""Views: one set of outputs as [models, features], each row made from its own model alone.

A view returns None where the outputs cannot give it, and its attacks are then skipped.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from attacks.arrays import Array
from attacks.outputs import Outputs

View = Callable[[Outputs, str], Array | None]


@dataclass(frozen=True)
class Observation:
    """The view of one name in `Outputs.observed`."""

    name: str

    def __call__(self, models: Outputs, records: str) -> Array | None:
        return models.observed(records, self.name)

    def required(self, models: Outputs, records: str) -> Array:
        if (found := self(models, records)) is None:
            raise KeyError(f"the outputs on {records!r} give no {self.name}")
        return found


scores = margins = Observation("score")
"""A classifier's scores are its margins."""
losses = Observation("loss")
confidences = Observation("confidence")
entropies = Observation("entropy")
correctness = Observation("correct")
predicted = Observation("prediction")


def values(array: Array) -> Array:
    return array.reshape(len(array), -1)


def raw(models: Outputs, name: str) -> Array | None:
    """Every number as it is."""
    if (array := models.arrays.get(name)) is None:
        return None
    return values(array.astype(np.result_type(array, np.float32), copy=False))


def predictions(models: Outputs, name: str) -> Array:
    """On the scale in which distances are taken. A diverged model's are 0, and so far from any."""
    own = (key for key in (name, f"{name}/{predicted.name}") if key in models.arrays)
    precise = Outputs({key: models.arrays[key].astype(np.float64) for key in own}, models.labels)
    return np.asarray(np.nan_to_num(predicted.required(precise, name)))


def broken_share(models: Outputs, name: str) -> Array | None:
    """The share of each model's numbers that are NaN or infinite."""
    if (found := raw(models, name)) is None:
        return None
    return np.asarray(1 - np.isfinite(found).mean(axis=1, keepdims=True))

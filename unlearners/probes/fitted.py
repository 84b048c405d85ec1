"""A summary of all that a model has fitted. It tells whether two seeds gave the same model."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from torch import nn

from unlearners.contents.parts import parts
from unlearners.probes.evaluation_sets import Arrays, EvaluationSets
from unlearners.run import Run

_BINS = 64


async def fitted(model: nn.Module, evaluation: EvaluationSets, run: Run) -> Arrays:
    """It ignores order, since an estimator keeps its rows in the order in which they came."""
    if "stackable" in evaluation.learner.capabilities:
        return {}
    found = (
        [each.cpu().double().numpy() for each in evaluation.learner.state(model).values()]
        if "storable" in evaluation.learner.capabilities
        else [
            each for each in parts(evaluation.learner.unwrap(model)) if isinstance(each, np.ndarray)
        ]
    )
    values = np.concatenate([np.zeros(_BINS), *(part for each in found for part in _floats(each))])
    ordered = np.sort(np.arcsinh(values[np.isfinite(values)]))
    return {"fitted": np.array([each.mean() for each in np.array_split(ordered, _BINS)])}


def _floats(array: NDArray[Any]) -> list[NDArray[Any]]:
    fields = [array[name] for name in array.dtype.names] if array.dtype.names else [array]
    return [each.ravel() for each in fields if each.dtype.kind == "f"]

"""What anyone who can query the model sees."""

import numpy as np
from numpy.typing import NDArray
from torch import nn

from unlearners.inference import balanced_accuracy, correct, logits
from unlearners.probes.evaluation_sets import Arrays, EvaluationSets
from unlearners.records import Records
from unlearners.run import Run


async def outputs(model: nn.Module, evaluation: EvaluationSets, run: Run) -> Arrays:
    """The logits; `right`, one bit for each test record; and `accuracy`.

    That is on `forget` and on `retain`, followed by the figures of `held_out_accuracy`.
    """
    arrays = {name: logits(model, records) for name, records in evaluation.attacked.items()}
    shares = [
        correct(arrays[n], evaluation.attacked[n].labels).mean() for n in ("forget", "retain")
    ]
    right = correct(logits(model, evaluation.test), evaluation.test.labels)
    accuracy = np.array([*shares, *_accuracies(right, evaluation.test, evaluation.retain)])
    return {**arrays, "accuracy": accuracy, "right": np.packbits(right)}


def held_out_accuracy(model: nn.Module, test: Records, retain: Records) -> tuple[float, ...]:
    """Overall, balanced over the classes that remain, and on the other classes (NaN if none)."""
    return _accuracies(correct(logits(model, test), test.labels), test, retain)


def _accuracies(right: NDArray[np.bool_], test: Records, retain: Records) -> tuple[float, ...]:
    remains = np.isin(test.labels, retain.labels)
    gone = np.nan if remains.all() else right[~remains].mean()
    return float(right.mean()), balanced_accuracy(right[remains], test.labels[remains]), float(gone)

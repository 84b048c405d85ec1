"""What anyone who can query the model sees."""

import numpy as np
from torch import nn

from unlearners.inference import in_pieces, logits
from unlearners.probes.evaluation_sets import Arrays, EvaluationSets
from unlearners.records import Records
from unlearners.run import Run
from unlearners.tasks.base import Array


async def outputs(model: nn.Module, evaluation: EvaluationSets, run: Run) -> Arrays:
    """The answers on each attacked set; `utility`, by the task's metrics; and `by_record`."""
    task, test, found = evaluation.retain.task, evaluation.test, {}
    arrays: Arrays = {}
    for name, records in evaluation.attacked.items():
        arrays |= evaluation.answers(name, model, records)
        right = arrays.get(f"{name}/correct")
        found[name] = task.overall(
            task.per_record(arrays[name], records) if right is None else right
        )
    by_record = _per_record(model, test)
    found |= task.held_out(by_record, test, evaluation.retain)
    utility = np.array([found.get(metric.name, np.nan) for metric in task.metrics])
    return {**arrays, "utility": utility, "by_record": by_record}


def held_out_utility(model: nn.Module, test: Records, retain: Records) -> dict[str, float]:
    """The task's metrics on the test records, by name."""
    return test.task.held_out(_per_record(model, test), test, retain)


def _per_record(model: nn.Module, test: Records) -> Array:
    return np.concatenate([test.task.per_record(logits(model, p), p) for p in in_pieces(test)])

"""Whether what was forgotten comes back when the model's holder trains it a little more."""

from copy import deepcopy

from torch import nn

from unlearners.probes.evaluation_sets import Arrays, EvaluationSets
from unlearners.run import Run

_MOST_RECORDS = 15_000
_RATE_SHARE = 0.1


async def recovery(model: nn.Module, evaluation: EvaluationSets, run: Run) -> Arrays:
    """One central pass over retained records at a tenth of the learner's rate, nothing frozen."""
    learner = evaluation.learner.model_copy(update={"federated": None})
    learner = learner.rescheduled(1, _RATE_SHARE * learner.learning_rate)
    records = evaluation.retain[run.rng.permutation(len(evaluation.retain))[:_MOST_RECORDS]]
    tuned = deepcopy(model).requires_grad_()
    await learner.continue_training(tuned, records, run)
    return evaluation.answers("recovered", tuned, evaluation.attacked["forget"])

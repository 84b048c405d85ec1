"""Jobs that try other settings on a few seeds of their own. No attack reads their models."""

from functools import partial

import numpy as np
from torch import nn

from audit.common.hashing import digest
from audit.jobs.context import Setup
from audit.jobs.cost import WATCHED_RUNS, CostTracker
from audit.jobs.job import Job
from audit.jobs.lineage import seeded_runs
from audit.jobs.method_spec import MethodSpec
from audit.storage.cache import Arrays, Results
from unlearners import BaseLearner, Method, Run
from unlearners.probes.outputs import held_out_utility


def schedule_trial(setup: Setup, learner: BaseLearner) -> Job:
    """Retraining on another schedule, to see how few rounds it really needs. Stores its course."""
    key, size = digest(setup.sha256, "schedule", learner.model_dump()), _schedule_runs(setup)
    return Job(key, "Tune retraining", size, partial(_retrain, learner))


def capacity_trial(setup: Setup, spec: MethodSpec) -> Job:
    """A method whose noise is set to cover some number of rows. Stores the gated metric."""
    key = digest(setup.sha256, "capacity", spec.sha256, spec.source)
    return Job(key, "Measure deletion capacity", WATCHED_RUNS, partial(_release, spec.method))


def _schedule_runs(setup: Setup) -> int:
    return min(setup.block, WATCHED_RUNS)


def _retrain(learner: BaseLearner, setup: Setup, results: Results) -> Arrays:
    tracker = CostTracker(setup, seeded_runs(setup, "trial", 0, _schedule_runs(setup)), True)
    tracker.complete(lambda _, run: learner.train(setup.request.retain, run), setup.layout)
    return tracker.measurements()


def _release(method: Method, setup: Setup, results: Results) -> Arrays:
    request = setup.request.emptied()

    async def release(_: int, run: Run) -> nn.Module:
        model = await method.train(setup.learner, request.retain, request, run)
        return await method.unlearn(model, request, setup.learner, run)

    tracker = CostTracker(setup, seeded_runs(setup, "trial", 0, WATCHED_RUNS), watched=False)
    models = tracker.complete(release, setup.layout)
    found = (held_out_utility(model, setup.evaluation.test, request.retain) for model in models)
    return {"gate": np.array([each[setup.task.gate] for each in found])}

"""Jobs that try other settings on a few seeds of their own. No attack reads their models."""

from dataclasses import dataclass

import numpy as np
from torch import nn

from audit.jobs.context import Setup
from audit.jobs.cost import WATCHED_RUNS, CostTracker
from audit.jobs.job import Job
from audit.jobs.method_spec import MethodSpec
from audit.storage.cache import Arrays, Results
from unlearners import Learner, Run
from unlearners.probes.outputs import held_out_accuracy


@dataclass(frozen=True)
class ScheduleTrial(Job):
    """Retraining on another schedule, to see how few rounds it really needs. Stores its course."""

    learner: Learner

    @property
    def activity(self) -> str:
        return "Tune retraining"

    def description(self, setup: Setup) -> tuple[object, ...]:
        return (self.learner.model_dump(),)

    def size(self, setup: Setup) -> int:
        return min(setup.block, WATCHED_RUNS)

    def compute(self, setup: Setup, results: Results) -> Arrays:
        tracker = CostTracker(setup, self.runs(setup, "trial"), watched=True)
        tracker.complete(lambda _, run: self.learner.train(setup.request.retain, run), setup.layout)
        return tracker.measurements()


@dataclass(frozen=True)
class CapacityTrial(Job):
    """A method whose noise is set to cover some number of rows. Stores its accuracy."""

    spec: MethodSpec

    @property
    def activity(self) -> str:
        return "Measure deletion capacity"

    def description(self, setup: Setup) -> tuple[object, ...]:
        return (self.spec.sha256,)

    def size(self, setup: Setup) -> int:
        return WATCHED_RUNS

    def compute(self, setup: Setup, results: Results) -> Arrays:
        method, request = self.spec.method, setup.request.emptied()

        async def release(_: int, run: Run) -> nn.Module:
            model = await method.train(setup.learner, request.retain, request, run)
            return await method.unlearn(model, request, setup.learner, run)

        models = CostTracker(setup, self.runs(setup, "trial"), watched=False).complete(
            release, setup.layout
        )
        found = [
            held_out_accuracy(model, setup.evaluation.test, request.retain)[1] for model in models
        ]
        return {"accuracy": np.array(found)}

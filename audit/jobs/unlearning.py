"""The job that passes one world's models through a method, and stores what the probes read."""

from dataclasses import dataclass, replace

import numpy as np
from torch import nn

from audit.jobs.context import Setup
from audit.jobs.cost import CostTracker
from audit.jobs.erasure import erasure_of
from audit.jobs.job import Job
from audit.jobs.method_spec import MethodSpec
from audit.jobs.training import Training, World
from audit.storage.cache import Arrays, Results
from audit.user_code.loading import UserCode
from reports.findings import ThreatModel
from unlearners import Custom, Request, Run, complete, released
from unlearners.contents.fitted_statistics import Statistics
from unlearners.contents.stored_rows import rows_in_model
from unlearners.probes import probe


@dataclass(frozen=True)
class Unlearning(Job):
    world: World
    spec: MethodSpec
    empty_request: bool = False
    threat_model: ThreatModel = "outputs"

    @property
    def activity(self) -> str:
        return "Probe the baselines" if self.spec.is_control else f"Unlearn with {self.spec.name}"

    @property
    def source(self) -> Training:
        trains = self.spec.method.training is not None
        return Training(self.first, self.world, self.spec if trains else None)

    def needs(self, setup: Setup) -> Training | None:
        return self.source if setup.learner.is_network and self.spec.method.reads_model else None

    def description(self, setup: Setup) -> tuple[object, ...]:
        return self.source.key(setup), self.spec.sha256, self.empty_request, self.threat_model

    def compute(self, setup: Setup, results: Results) -> Arrays:
        method, role = self.spec.method, f"{self.world}/{self.empty_request}"
        unread: tuple[list[nn.Module], Arrays] = [setup.untrained] * setup.block, {}
        sources, training = self.source.models(setup, results) if method.reads_model else unread

        async def unlearn(index: int, run: Run) -> nn.Module:
            return await method.unlearn(
                sources[index], self._request(setup, index), setup.learner, run
            )

        watched = self.first == 0 and self.world == "original"
        tracker = CostTracker(
            setup, self.runs(setup, f"unlearn/{role}"), watched, self.first, method
        )
        models = tracker.complete(unlearn, setup.layout)
        runs = self.runs(setup, f"probe/{role}/{self.spec.sha256}")
        measurements = tracker.measurements() | {
            f"source/{name}": each for name, each in training.items()
        }
        if isinstance(method, Custom) and self.world == "original":
            measurements |= _contents(models, setup)
        return measurements | self._probed(setup, models, runs)

    def _request(self, setup: Setup, index: int) -> Request:
        if self.world == "coins":
            return setup.pool.request(self.first + index)
        return setup.request.emptied() if self.empty_request else setup.request

    def _probed(self, setup: Setup, models: list[nn.Module], runs: list[Run]) -> Arrays:
        evaluation = replace(setup.evaluation, untrained=released(self.source.untrained(setup)))
        if self.world == "coins":
            evaluation = replace(
                evaluation, attacked=evaluation.attacked | {"forget": setup.pool.whole.forget}
            )
        tasks = (
            probe(model, evaluation, self.threat_model, run)
            for model, run in zip(models, runs, strict=True)
        )
        if setup.learner.is_built_in and self.spec.method.stackable:
            probed = complete(tasks, setup.layout)
        else:
            with UserCode(f"a model of {self.spec.name}", "").blamed():
                probed = complete(tasks)
        return {f"probe/{name}": np.stack([each[name] for each in probed]) for name in probed[0]}


def _contents(models: list[nn.Module], setup: Setup) -> Arrays:
    erasure = erasure_of(setup)
    statistics = Statistics(erasure)
    return {
        "stored_rows": np.array([rows_in_model(each, erasure).sum() for each in models]),
        "fitted_on_request": np.array([int(statistics.fitted_on_request(m)) for m in models]),
    }

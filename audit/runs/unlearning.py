"""The job that passes one world's models through a method, and stores what the probes read."""

from dataclasses import dataclass, replace

import numpy as np
from torch import nn

from audit.runs.cache import Arrays, Results
from audit.runs.entrant import Entrant
from audit.runs.erasure import erasure_of
from audit.runs.job import Job
from audit.runs.meter import Meter
from audit.runs.setup import Setup
from audit.runs.training import Training, World
from audit.user_code import UserCode
from reports.findings import ThreatModel
from unlearners import Custom, Request, Run, complete, released
from unlearners.own.fitted_statistics import Statistics
from unlearners.own.stored_rows import rows_in_model
from unlearners.probes import probe


@dataclass(frozen=True)
class Unlearning(Job):
    world: World
    entrant: Entrant
    empty_request: bool = False
    threat_model: ThreatModel = "outputs"

    @property
    def activity(self) -> str:
        return (
            "Probe the baselines"
            if self.entrant.is_control
            else f"Unlearn with {self.entrant.name}"
        )

    @property
    def source(self) -> Training:
        trains = self.entrant.method.training is not None
        return Training(self.first, self.world, self.entrant if trains else None)

    def needs(self, setup: Setup) -> Training | None:
        return self.source if setup.learner.is_network and self.entrant.method.reads_model else None

    def description(self, setup: Setup) -> tuple[object, ...]:
        return self.source.key(setup), self.entrant.sha256, self.empty_request, self.threat_model

    def compute(self, setup: Setup, results: Results) -> Arrays:
        method, role = self.entrant.method, f"{self.world}/{self.empty_request}"
        unread: tuple[list[nn.Module], Arrays] = [setup.blueprint] * setup.block, {}
        sources, training = self.source.models(setup, results) if method.reads_model else unread

        async def unlearn(lane: int, run: Run) -> nn.Module:
            return await method.unlearn(
                sources[lane], self._request(setup, lane), setup.learner, run
            )

        watched = self.first == 0 and self.world == "original"
        meter = Meter(setup, self.runs(setup, f"unlearn/{role}"), watched, self.first, method)
        models = meter.complete(unlearn, setup.layout)
        runs = self.runs(setup, f"probe/{role}/{self.entrant.sha256}")
        readings = meter.readings() | {f"source/{name}": each for name, each in training.items()}
        if isinstance(method, Custom) and self.world == "original":
            readings |= _contents(models, setup)
        return readings | self._probed(setup, models, runs)

    def _request(self, setup: Setup, lane: int) -> Request:
        if self.world == "coins":
            return setup.pool.request(self.first + lane)
        return setup.request.emptied() if self.empty_request else setup.request

    def _probed(self, setup: Setup, models: list[nn.Module], runs: list[Run]) -> Arrays:
        bench = replace(setup.bench, blueprint=released(self.source.blueprint(setup)))
        if self.world == "coins":
            bench = replace(bench, attacked=bench.attacked | {"forget": setup.pool.whole.forget})
        tasks = (
            probe(model, bench, self.threat_model, run)
            for model, run in zip(models, runs, strict=True)
        )
        if setup.learner.is_built_in and self.entrant.method.stackable:
            probed = complete(tasks, setup.layout)
        else:
            with UserCode(f"a model of {self.entrant.name}", "").blamed():
                probed = complete(tasks)
        return {f"probe/{name}": np.stack([each[name] for each in probed]) for name in probed[0]}


def _contents(models: list[nn.Module], setup: Setup) -> Arrays:
    erasure = erasure_of(setup)
    statistics = Statistics(erasure)
    return {
        "stored_rows": np.array([rows_in_model(each, erasure).sum() for each in models]),
        "fitted_on_request": np.array([int(statistics.fitted_on_request(m)) for m in models]),
    }

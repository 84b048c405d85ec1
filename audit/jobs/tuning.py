"""The jobs that make tuning's models. No attack reads them.

Run t draws the same random numbers in both worlds. That would void a bound, and here it cancels
much of the noise between two models that are compared.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Literal

import numpy as np
from torch import nn

from attacks import Outputs, views
from audit.common.errors import InputError
from audit.common.hashing import digest
from audit.jobs.context import Setup
from audit.jobs.cost import WATCHED_RUNS, CostTracker
from audit.jobs.job import Job
from audit.jobs.lineage import restored, seeded_runs, stacked_states
from audit.jobs.method_spec import MethodSpec
from audit.jobs.stand_ins import CANDIDATES, DECOYS, StandIns
from audit.storage.cache import Arrays, Results
from unlearners import Records, Request, Run
from unlearners.probes.outputs import held_out_utility
from unlearners.training.lockstep import Steps
from unlearners.training.work import Work

World = Literal["original", "retrained"]

SCREENING_RUNS = 4

_RETAINED_SAMPLE = 100


def attacked_sets(request: Request) -> dict[str, Records]:
    step = -(-len(request.retain) // _RETAINED_SAMPLE)
    return {"forget": request.forget, "retain": request.retain[::step]}


def outputs_of(answers: Arrays, request: Request) -> Outputs:
    sets = attacked_sets(request)
    labels = {name: each.task.attack_labels(each) for name, each in sets.items()}
    return Outputs(
        {name: each for name, each in answers.items() if name.partition("/")[0] in sets},
        {name: each for name, each in labels.items() if each is not None},
    )


def screenings(setup: Setup) -> list[Job]:
    """They store, for each candidate request, the loss on it of models that never saw it."""
    size = max(1, setup.block // SCREENING_RUNS)
    parts = (CANDIDATES[first : first + size] for first in CANDIDATES[::size])
    return [
        Job(
            digest(setup.sha256, "screening", list(part)),
            "Choose stand-in requests",
            len(part) * SCREENING_RUNS,
            partial(_screen, part),
        )
        for part in parts
    ]


def _screen(numbers: range, audited: Setup, results: Results) -> Arrays:
    stand_ins = StandIns(audited)
    setup, requests = stand_ins.setup, [stand_ins.request(number) for number in numbers]
    runs = [run for _ in numbers for run in seeded_runs(setup, "screening", 0, SCREENING_RUNS)]
    models = CostTracker(setup, runs, watched=False).complete(
        lambda index, run: setup.learner.train(requests[index // SCREENING_RUNS].retain, run),
        setup.layout,
    )
    losses = []
    for place, request in enumerate(requests):
        answers = _answers(models[place * SCREENING_RUNS :][:SCREENING_RUNS], setup, request)
        losses.append(views.losses.required(outputs_of(answers, request), "forget").mean())
    return {"loss": np.array(losses)}


@dataclass(frozen=True)
class Sources:
    """A block of the learner's models for one stand-in request, which all trials share."""

    request: int
    world: World
    runs: range

    def training(self, setup: Setup) -> Job:
        """Requests for ordinary rows share their originals."""
        rows = (self.world == "original" and self.request != DECOYS) or (self.world, self.request)
        key = digest(setup.sha256, "tuning", rows, self.runs.start, self.runs.stop)
        return Job(key, "Train for tuning", len(self.runs), self._states)

    def job(self, setup: Setup) -> Job:
        """It stores their answers."""
        training = self.training(setup)
        needs = (training,) if _stores(setup) else ()
        key = digest(training.key, self.request)
        return Job(
            key, "Probe for tuning", len(self.runs), partial(self._probe, training.key), needs
        )

    def _train(self, setup: Setup, request: Request) -> tuple[list[nn.Module], Arrays]:
        records, work = _records(request, self.world), Work()

        async def train(index: int, run: Run) -> nn.Module:
            task = setup.learner.train(records, run)
            return await (task if index else work.counted(task))

        runs = seeded_runs(setup, "train", self.runs.start, len(self.runs))
        tracker = CostTracker(setup, runs, False, self.runs.start)
        return tracker.complete(train, setup.layout), {"work": np.array([float(work.total)])}

    def _states(self, audited: Setup, results: Results) -> Arrays:
        stand_ins = StandIns(audited)
        models, work = self._train(stand_ins.setup, stand_ins.request(self.request))
        return work | stacked_states(audited.learner, models)

    def _probe(self, key: str, audited: Setup, results: Results) -> Arrays:
        stand_ins = StandIns(audited)
        setup, request = stand_ins.setup, stand_ins.request(self.request)
        if _stores(setup):
            stored, places = results[key], range(len(self.runs))
            models = restored(setup.learner, setup.untrained, stored, places)
        else:
            models, stored = self._train(setup, request)
        return _answers(models, setup, request) | {"work": stored["work"]}


@dataclass(frozen=True)
class Attempt:
    """Some runs of one trial, within one block of sources. Both worlds train in one stack."""

    spec: MethodSpec
    """Calibrated for the stand-in."""
    request: int
    runs: range
    block: range
    worlds: tuple[World, ...]

    def job(self, setup: Setup) -> Job:
        """It stores the answers under each world's name, and the work of unlearning."""
        method, runs = self.spec.method, (self.runs.start, self.runs.stop)
        shares = _stores(setup) and method.training is None and method.reads_model
        sources = (Sources(self.request, world, self.block) for world in self.worlds)
        needs = tuple(each.training(setup) for each in sources) if shares else ()
        keys = [each.key for each in needs]
        described = self.spec.sha256, self.spec.source, self.request, runs, self.worlds, keys
        key, work = digest(setup.sha256, "trial", described), partial(self._unlearn, keys)
        return Job(key, f"Tune {self.spec.name}", len(self.runs) * len(self.worlds), work, needs)

    def _unlearn(self, keys: list[str], audited: Setup, results: Results) -> Arrays:
        stand_ins, method, count = StandIns(audited), self.spec.method, len(self.runs)
        setup, request, work = stand_ins.setup, stand_ins.request(self.request), Work()
        learner, places = setup.learner, [run - self.block.start for run in self.runs]
        stored = [
            m for key in keys for m in restored(learner, setup.untrained, results[key], places)
        ]

        async def unlearn(index: int, run: Run) -> nn.Module:
            world = self.worlds[index // count]
            asked = request if world == "original" else request.emptied()
            model = stored[index] if stored else setup.untrained
            if method.reads_model and not stored:
                (own,) = seeded_runs(setup, "train", self.runs[index % count], 1)
                model = await method.train(learner, _records(request, world), asked, own)
            task = method.unlearn(model, asked, learner, run)
            return await (work.counted(task) if index < min(count, WATCHED_RUNS) else task)

        role = f"unlearn/{self.request}"
        runs = [
            run for _ in self.worlds for run in seeded_runs(setup, role, self.runs.start, count)
        ]
        models = self._completed(unlearn, runs, setup)
        found = {
            f"{world}/{name}": each
            for place, world in enumerate(self.worlds)
            for name, each in _answers(models[place * count :][:count], setup, request).items()
        }
        return found | {"work": np.array([work.total / min(count, WATCHED_RUNS)])}

    def _completed(
        self, task: Callable[[int, Run], Steps[nn.Module]], runs: list[Run], setup: Setup
    ) -> list[nn.Module]:
        try:
            return CostTracker(setup, runs, False, 0, self.spec.method).complete(task, setup.layout)
        except InputError as error:
            raise InputError(
                f"in tuning {self.spec.name} at {self.spec.settings}, {error}"
            ) from None


def _stores(setup: Setup) -> bool:
    return "storable" in setup.learner.capabilities


def _records(request: Request, world: World) -> Records:
    return request.retain + request.forget if world == "original" else request.retain


def _answers(models: list[nn.Module], setup: Setup, request: Request) -> Arrays:
    """On the attacked sets, and under `gate` the utility."""
    sets = replace(setup.evaluation, retain=request.retain, attacked=attacked_sets(request))
    found = []
    for model in models:
        arrays = {
            "gate": np.array(held_out_utility(model, sets.test, sets.retain)[setup.task.gate])
        }
        for name, records in sets.attacked.items():
            arrays |= sets.answers(name, model, records)
        found.append(arrays)
    return {name: np.stack([each[name] for each in found]) for name in found[0]}

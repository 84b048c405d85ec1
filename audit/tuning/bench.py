"""Trying one choice of settings on the stand-in requests, and judging how it went."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise
from math import inf, sqrt
from typing import Any

import numpy as np

from attacks import Outputs
from audit.designs.design import Design
from audit.jobs.job import Job
from audit.jobs.method_spec import MethodSpec
from audit.jobs.stand_ins import DECOYS, StandIns
from audit.jobs.tuning import Attempt, Sources, World, outputs_of, screenings
from audit.metrics.distance import memory_distance
from audit.metrics.intervals import utility_loss
from audit.metrics.separation import Separation, Worlds, separations
from audit.planning.plan import Plan
from audit.planning.searches import Search
from audit.scoring.model_outputs import under
from audit.storage.cache import Arrays, Results
from reports.findings import Interval, Outcome, Trial
from unlearners import Request

STAGES = ((1, 0), (1, 1), (2, 2), (4, 4))
"""The steps that a trial has taken on each ordinary request, by the end of each stage."""
DECOY_STEPS = 2

_WORLDS: tuple[World, ...] = "original", "retrained"
_FEWEST_RUNS = 4
_DETECTED = 24
"""An audit of n runs begins to detect a separation of about √(24 / n)."""
_UTILITY_MARGIN = 2 / 3
"""Of the allowed loss, since the validation rows are few."""

Steps = dict[int, int]
"""For each stand-in request."""


def step_of(plan: Plan) -> int:
    """In runs. The last stage has as many as the audit."""
    return max(_FEWEST_RUNS, plan.criteria.runs // sum(STAGES[-1]))


@dataclass(frozen=True)
class Result:
    trial: Trial
    most_separation: float = inf
    """The estimate and one standard error, as a multiple of what the audit would detect."""
    memory: Interval | None = None
    """On the request where its upper end is highest."""


@dataclass(frozen=True)
class Bench:
    """All that trials share. It reads the plan's rows only through the stand-ins."""

    plan: Plan
    results: Results
    ordinary: tuple[int, ...]
    """The stand-in requests on which settings are chosen, the harder first."""

    @classmethod
    def of(cls, plan: Plan, results: Results) -> Design["Bench"]:
        """With the hardest of several candidates.

        Memory lasts longest for rows that no other row explains. Requests differ widely in that,
        and settings that were tuned on an easy one would fail on most others.
        """
        yield (jobs := screenings(plan.setup))
        hardest = np.argsort(-_joined(jobs, results)["loss"], kind="stable")[: len(STAGES[0])]
        return cls(plan, results, tuple(map(int, hardest)))

    @cached_property
    def stand_ins(self) -> StandIns:
        return StandIns(self.plan.setup)

    @cached_property
    def requests(self) -> dict[int, Request]:
        return {number: self.stand_ins.request(number) for number in (*self.ordinary, DECOYS)}

    @property
    def step(self) -> int:
        return step_of(self.plan)

    @property
    def edge(self) -> float:
        return sqrt(_DETECTED / self.plan.criteria.runs)

    def source_runs(self, request: int) -> int:
        return self.step * (DECOY_STEPS if request == DECOYS else max(STAGES[-1]))

    def shows_trace(self) -> Design[bool]:
        """Whether the audit would clearly detect the stand-ins before any unlearning."""
        requests = []
        for number in self.ordinary:
            original = yield from self._sources(number, "original")
            retrained = yield from self._sources(number, "retrained")
            requests.append(Worlds(*[self._outputs(e, number) for e in (original, retrained)] * 2))
        return self._is_detected(separations(requests, []))

    def tried(self, search: Search, values: dict[str, Any], steps: Steps) -> Design[Result]:
        steps = {number: count for number, count in steps.items() if count}
        specs = {number: self._calibrated(search, values, number) for number in steps}
        if not all(specs.values()):
            return Result(Trial(settings=values, outcome="unusable", runs=0))
        usable = {number: spec for number, spec in specs.items() if spec}
        is_proven = all(self._is_proven(spec, number) for number, spec in usable.items())
        is_plain = search.spec.method.reference == "retraining"
        worlds = _WORLDS[:1] if is_proven or is_plain else _WORLDS
        jobs = {n: self._attempts(usable[n], n, steps[n], worlds) for n in steps}
        sources = (job for n in steps for w in _WORLDS for job in self._source_jobs(n, w))
        yield [*sources, *(job for each in jobs.values() for job in each)]
        found = {number: _joined(each, self.results) for number, each in jobs.items()}
        return self._judged(values, found, is_proven, is_plain)

    def _judged(
        self, values: dict[str, Any], found: dict[int, Arrays], is_proven: bool, is_plain: bool
    ) -> Result:
        task, criteria = self.plan.task, self.plan.criteria
        sources = {
            n: [_joined(self._source_jobs(n, world), self.results) for world in _WORLDS]
            for n in found
        }
        own = [each["original/gate"] for each in found.values()]
        trial = Trial(settings=values, outcome="unusable", runs=sum(map(len, own)))
        if not all((each < inf).all() for arrays in found.values() for each in arrays.values()):
            return Result(trial)
        plain = [
            np.full(len(a), sources[n][1]["gate"].mean()) for n, a in zip(found, own, strict=True)
        ]
        kind = task.metric(task.gate).higher_is_better, task.gate_is_relative
        gates = np.concatenate(plain), np.concatenate(own)
        loss = utility_loss(*gates, criteria.confidence, *kind).value
        if not np.isfinite(loss):
            return Result(trial)
        work = np.mean([each["work"].mean() for each in found.values()])
        whole = np.mean([retrained["work"].mean() for _, retrained in sources.values()])
        figures = {"utility_loss": loss, "cost": float(work / whole) if whole else None}
        result = Result(trial.model_copy(update=figures | {"outcome": "proven"}))
        if not is_proven:
            requests = [self._worlds(n, found[n], sources[n], is_plain) for n in found]
            result = self._with_memory(result.trial, requests, is_plain)
        if loss > _UTILITY_MARGIN * criteria.allowed_loss:
            return replace(result, trial=result.trial.model_copy(update={"outcome": "inaccurate"}))
        return result

    def _with_memory(self, trial: Trial, requests: list[Worlds], is_plain: bool) -> Result:
        """Against plain retraining, the audit also sees drift on the retained rows."""
        found = separations(requests, ["forget", "retain"] if is_plain else ["forget"])
        most = max(each.value + each.error for each in found) / self.edge
        outcome: Outcome = "clean" if most <= 1 else "unclear"
        confidence = self.plan.criteria.confidence
        distances = [memory_distance(**vars(each), confidence=confidence) for each in requests]
        known = [each for each in distances if each]
        figures = {
            "outcome": "remembers" if self._is_detected(found) else outcome,
            "separation": max(each.value for each in found),
            "memory_distance": float(np.mean([each.value for each in known])) if known else None,
        }
        worst = max(known, key=lambda each: each.high, default=None)
        return Result(trial.model_copy(update=figures), most, worst)

    def _is_detected(self, found: Sequence[Separation]) -> bool:
        return any(each.value - 2 * each.error > self.edge for each in found)

    def _worlds(self, number: int, found: Arrays, sources: list[Arrays], is_plain: bool) -> Worlds:
        unlearned = self._outputs(under("original/", found), number)
        original, retrained = (self._outputs(each, number) for each in sources)
        reference = retrained if is_plain else self._outputs(under("retrained/", found), number)
        return Worlds(unlearned, reference[: len(unlearned)], original, retrained)

    def _outputs(self, arrays: Arrays, number: int) -> Outputs:
        return outputs_of(arrays, self.requests[number])

    def _calibrated(self, search: Search, values: dict[str, Any], number: int) -> MethodSpec | None:
        """None if the method refuses these settings, or this request."""
        setup, request, criteria = self.stand_ins.setup, self.requests[number], self.plan.criteria
        try:
            spec = search.at(values)
            if spec.method.refusals(setup.learner, setup.untrained, request):
                return None
            method = spec.method.calibrated(
                setup.learner, request, criteria.epsilon, criteria.delta
            )
        except ValueError:
            return None
        return replace(spec, method=method)

    def _is_proven(self, spec: MethodSpec, number: int) -> bool:
        criteria = self.plan.criteria
        proof = spec.method.guarantee(self.stand_ins.setup.learner, self.requests[number])
        if proof is None or proof.declared or proof.reference != spec.method.reference:
            return False
        return proof.epsilon <= criteria.epsilon and proof.delta <= criteria.delta

    def _blocks(self, number: int) -> list[range]:
        runs, size = range(self.source_runs(number)), self.stand_ins.setup.block
        return [runs[first : first + size] for first in runs[::size]]

    def _source_jobs(self, number: int, world: World) -> list[Job]:
        return [Sources(number, world, each).job(self.plan.setup) for each in self._blocks(number)]

    def _sources(self, number: int, world: World) -> Design[Arrays]:
        yield (jobs := self._source_jobs(number, world))
        return _joined(jobs, self.results)

    def _attempts(
        self, spec: MethodSpec, number: int, steps: int, worlds: tuple[World, ...]
    ) -> list[Job]:
        """Cut where stages end, so that a later stage finds the earlier ones' runs in the cache."""
        ends = sorted({0, *(end for stage in STAGES for end in stage if end <= steps)})
        parts = [
            (range(max(block.start, first * self.step), min(block.stop, end * self.step)), block)
            for first, end in pairwise(ends)
            for block in self._blocks(number)
        ]
        setup = self.plan.setup
        return [
            Attempt(spec, number, runs, block, worlds).job(setup) for runs, block in parts if runs
        ]


def _joined(jobs: list[Job], results: Results) -> Arrays:
    blocks = [results[job.key] for job in jobs]
    return {name: np.concatenate([block[name] for block in blocks]) for name in blocks[0]}

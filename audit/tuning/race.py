"""Tuning: every trial gets a few runs, the promising ones get more, and one is chosen."""

from dataclasses import replace
from math import ceil
from typing import Any

from audit.common.seeds import stream
from audit.designs.design import Design, together
from audit.jobs.stand_ins import CANDIDATES, DECOYS
from audit.planning.guarantees import PlannedMethod
from audit.planning.plan import Plan
from audit.planning.searches import Search
from audit.storage.cache import Results
from audit.tuning.bench import DECOY_STEPS, STAGES, Bench, Result
from audit.tuning.tuned_file import request_sha256
from reports.findings import DecoyTrial, Tuning

KEPT = (1, 1 / 3, 1 / 6, 1 / 8)
"""The most trials in each stage, as a share of all."""
RUNNERS_UP = 3
"""If all trials remember, so many are set against the given settings on every candidate request."""

_AT_ONCE = 4
"""Fixed, so that the choice does not depend on the number of workers."""


def tune(plan: Plan, results: Results) -> Design[Plan]:
    """The plan with the chosen settings."""
    if not plan.searches:
        return plan
    bench = yield from Bench.of(plan, results)
    has_trace = yield from bench.shows_trace()
    tunings = yield from together(_tuning(bench, each, has_trace) for each in plan.searches)
    tuned = {
        search.spec.name: _planned(plan, search, tuning)
        for search, tuning in zip(plan.searches, tunings, strict=True)
    }
    methods = [tuned.get(each.spec.name, each) for each in plan.methods]
    return replace(plan, methods=methods, searches=[])


def _planned(plan: Plan, search: Search, tuning: Tuning) -> PlannedMethod:
    planned = PlannedMethod.of(search.at(tuning.best.settings), plan.setup, plan.criteria)
    return replace(planned.as_tuned() if tuning.best.settings else planned, tuning=tuning)


def _tuning(bench: Bench, search: Search, has_trace: bool) -> Design[Tuning]:
    (given,) = found = yield from _stage(bench, search, [{}], 0)
    # Without a trace every trial would look clean, and the one that does least would win.
    no_trace = not has_trace and given.trial.separation is not None
    if not no_trace:
        found += yield from _search(bench, search)
    going = list(range(len(found)))
    for stage in range(1, len(STAGES)):
        if not (kept := _kept(found, going, stage)):
            break
        going = kept
        again = yield from _stage(bench, search, [found[n].trial.settings for n in going], stage)
        for place, result in zip(going, again, strict=True):
            found[place] = result
    chosen = _chosen(found, going)
    if chosen and found[chosen].trial.outcome == "remembers":
        chosen = yield from _safest(bench, search, found)
    return Tuning(
        request_sha256=request_sha256(bench.plan),
        budget=search.trials,
        trials=[each.trial for each in found],
        chosen=chosen,
        no_trace=no_trace,
        decoys=(yield from _decoys(bench, search, found[chosen])),
    )


def _search(bench: Bench, search: Search) -> Design[list[Result]]:
    """The first stage of all trials but the first."""
    from audit.tuning.proposals import Proposals  # Optuna is slow to import.

    seed = int(stream(bench.stand_ins.setup.seed, "proposals").integers(2**32))
    proposals, found = Proposals(search.space, seed), list[Result]()
    while (left := search.trials - 1 - len(found)) > 0:
        batch = yield from _stage(bench, search, proposals.ask(min(left, _AT_ONCE)), 0)
        proposals.tell([score(each) for each in batch])
        found += batch
    return found


def _stage(
    bench: Bench, search: Search, settings: list[dict[str, Any]], stage: int
) -> Design[list[Result]]:
    steps = dict(zip(bench.ordinary, STAGES[stage], strict=True))
    return together(bench.tried(search, values, steps) for values in settings)


def score(result: Result) -> float:
    """Less is better. Outcomes come in order, and each is graded by what it lacks."""
    trial = result.trial
    cost, loss = trial.cost or 0, trial.utility_loss or 0
    memory = result.memory.high if result.memory else trial.separation
    place, grade = {
        "proven": (0, cost + loss),
        "clean": (0, cost + result.most_separation),
        "unclear": (0, cost + result.most_separation),
        "remembers": (1, memory or 0),
        "inaccurate": (2, loss),
        "unusable": (3, 0),
    }[trial.outcome]
    return 2 * place + grade / (1 + abs(grade))


def _kept(found: list[Result], going: list[int], stage: int) -> list[int]:
    """The best, each once. After both requests, only those go on that may yet prove clean."""
    distinct = [n for n in going if all(found[m].trial != found[n].trial for m in going if m < n)]
    best = sorted(distinct, key=lambda place: score(found[place]))[: ceil(KEPT[stage] * len(found))]
    if stage == 1:
        return sorted({0, *(n for n in best if found[n].trial.outcome != "unusable")})
    return sorted(n for n in best if found[n].trial.outcome in ("clean", "unclear"))


def _chosen(found: list[Result], finalists: list[int]) -> int:
    """The cheapest finalist that is clean or proven; else the least memory, or the least loss."""
    if good := [n for n in finalists if found[n].trial.outcome in ("clean", "proven")]:
        return min(good, key=lambda n: (found[n].trial.cost or 0) + _loss(found[n]))
    if near := [n for n in finalists if found[n].trial.outcome == "unclear"]:
        return min(near, key=lambda n: found[n].most_separation)
    return _on_both_requests(found)[0]


def _on_both_requests(found: list[Result]) -> list[int]:
    """The best first."""
    places = (n for n, each in enumerate(found) if each.trial.runs >= found[0].trial.runs)
    return sorted(places, key=lambda n: score(found[n]))


def _safest(bench: Bench, search: Search, found: list[Result]) -> Design[int]:
    """The least memory on the worst of all candidate requests. Their results go into `found`.

    A method that climbs a loss remembers least just before it blows up, and where that happens
    differs from one request to the next.
    """
    places, steps = (
        sorted({0, *_on_both_requests(found)[:RUNNERS_UP]}),
        dict.fromkeys(CANDIDATES, 1),
    )
    again = yield from together(bench.tried(search, found[n].trial.settings, steps) for n in places)
    for place, result in zip(places, again, strict=True):
        found[place] = result
    if kept := [n for n in places if found[n].trial.outcome not in ("inaccurate", "unusable")]:
        return min(kept, key=lambda n: found[n].most_memory)
    return min(places, key=lambda n: score(found[n]))


def _loss(result: Result) -> float:
    return result.trial.utility_loss or 0


def _decoys(bench: Bench, search: Search, chosen: Result) -> Design[DecoyTrial | None]:
    if chosen.trial.separation is None:
        return None
    found = yield from bench.tried(search, chosen.trial.settings, {DECOYS: DECOY_STEPS})
    if not found.trial.runs:
        return None
    return DecoyTrial(
        rows=bench.stand_ins.decoys,
        runs=found.trial.runs,
        outcome=found.trial.outcome,
        memory_distance=found.memory,
    )

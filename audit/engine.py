"""Conducting an audit: train, unlearn and test, look by look; then explain what was found."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import pandas as pd

from audit.assessment.evidence import Evidence, MethodEvidence
from audit.assessment.matching import DETERMINISM_RUNS
from audit.assessment.measures import from_evidence
from audit.assessment.verdicts import Case
from audit.coin_contest import CoinContest
from audit.contest import Contest, Side
from audit.exposed_people import exposure_table, summarise, write_exposure
from audit.planning import Plan
from audit.runs.job import Job
from audit.runs.runner import Runner, Store
from audit.runs.setup import PILOT_RUNS
from audit.runs.trials import ScheduleTrial
from audit.summaries import assemble, baseline
from audit.tuned_retraining import against_tuned_retraining, trials_for
from reports.findings import Baseline, Findings, MethodFindings


@dataclass(frozen=True)
class Decided:
    """A method whose verdict is settled, with all else that its findings need."""

    contest: Contest
    case: Case
    control: Case
    retrained: Baseline

    @property
    def needs_explaining(self) -> bool:
        """Where a difference was seen, we ask whether the data shows, or only the request."""
        return self.case.epsilon_lower > 0 and self.case.epsilon_proven != 0

    @property
    def coin_contest(self) -> CoinContest | None:
        entrant, criteria = self.contest.entrant, self.contest.criteria
        return CoinContest(entrant, criteria, criteria.coins) if criteria.coins else None


def conduct(plan: Plan, runner: Runner) -> tuple[Findings, Evidence]:
    contests, cases = _decide(plan, runner)
    longest, store = max(contests, key=lambda contest: contest.runs), runner.store
    original, retrained = (baseline(longest, store, side) for side in ("original", "retraining"))
    decided = [Decided(*pair, cases[0], retrained) for pair in zip(contests, cases, strict=True)]
    runner.ensure(_further_jobs(decided, runner))
    described = runner.map("Describe the differences", _describe, decided)
    write_exposure(plan.sha256, {method.name: table for method, _, table in described})
    methods, evidence, _ = map(list, zip(*described, strict=True))
    findings = assemble(plan, contests, store, original, retrained, methods)
    return findings, Evidence(plan_sha256=plan.sha256, methods=evidence)


def _decide(plan: Plan, runner: Runner) -> tuple[list[Contest], list[Case]]:
    """A method that has exceeded the tolerance gets no more runs: the bound allows for that."""
    contests = Contest.all_of(plan, runs=0)
    cases: dict[int, Case] = {}
    looks = plan.looks
    if is_deterministic(contests[0], runner):
        contests, looks = [replace(each, by_distance=True) for each in contests], [DETERMINISM_RUNS]
    for runs in looks:
        going = [
            i for i in range(len(contests)) if i not in cases or not cases[i].exceeds_tolerance
        ]
        for index in going:
            contests[index] = replace(contests[index], runs=runs)
        live = [contests[index] for index in going]
        runner.ensure(jobs_for(live, runner))
        for index, evidence in zip(going, runner.map("Attack", _evidence, live), strict=True):
            cases[index] = Case(evidence, plan.criteria)
    return contests, list(cases.values())


def is_deterministic(control: Contest, runner: Runner) -> bool:
    if runner.store.setup.learner.is_built_in:
        return False
    for runs in (PILOT_RUNS, DETERMINISM_RUNS):
        pilot = replace(control, runs=runs)
        runner.ensure(jobs_for([pilot], runner))
        if not pilot.is_deterministic(runner.store):
            return False
    return True


def jobs_for(contests: list[Contest], runner: Runner) -> list[Job]:
    shared: tuple[Side, ...] = ("original", "retraining", "unlearned")
    sides = [(each, side) for each in contests for side in (*shared, each.reference)]
    sides += [(each.in_full, "unlearned") for each in contests if each.by_distance]
    return [job for each, side in sides for job in each.jobs(side, runner.store.setup.block)]


def _further_jobs(decided: list[Decided], runner: Runner) -> Iterator[Job]:
    setup = runner.store.setup
    for each in decided:
        yield from _schedule_trials(each.contest, runner.store)
        yield from each.contest.promises.trials.values()
        if each.coin_contest:
            yield from each.coin_contest.jobs(setup)
        if each.needs_explaining:
            yield from each.contest.jobs("real_request", setup.block)


def _schedule_trials(contest: Contest, store: Store) -> list[ScheduleTrial]:
    """Only a method that takes rounds has a speed-up."""
    return trials_for(store.setup.learner) if contest.cost(store).rounds else []


def _evidence(store: Store, contest: Contest) -> MethodEvidence:
    return contest.evidence(store)


def _describe(
    store: Store, decided: Decided
) -> tuple[MethodFindings, MethodEvidence, pd.DataFrame]:
    contest, evidence = decided.contest, _with_explanations(store, decided)
    fields = contest.from_outputs(store)
    fields |= from_evidence(Case(evidence, contest.criteria), decided.control)
    people = exposure_table(contest, store)
    findings = MethodFindings(
        **fields,
        speed_up=against_tuned_retraining(
            fields["accuracy"],
            fields["cost"],
            decided.retrained,
            store,
            _schedule_trials(contest, store),
        ),
        exposure=summarise(people),
        coins=decided.coin_contest.findings(store) if decided.coin_contest else None,
    )
    return findings, evidence, people if decided.case.has_trials else people[:0]


def _with_explanations(store: Store, decided: Decided) -> MethodEvidence:
    contest, evidence, further = decided.contest, decided.case.evidence, {}
    if contest.reference != "retraining":
        further["against_retraining"] = contest.scores(store, "retraining")
    if decided.needs_explaining and contest.entrant.is_control:
        further["against_real_request"] = evidence.against_reference
    elif decided.needs_explaining:
        further["against_real_request"] = contest.scores(store, "real_request")
    return evidence.model_copy(update=further)

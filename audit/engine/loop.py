"""Conducting an audit: train, unlearn and test, look by look; then explain what was found."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import pandas as pd

from audit.engine.experiment import Arm, Experiment
from audit.engine.exposure_table import exposure_table, summarise, write_exposure
from audit.engine.findings import assemble, baseline
from audit.engine.one_run_experiment import CoinExperiment
from audit.engine.tuned_retraining import against_tuned_retraining, trials_for
from audit.execution.scheduler import Runner, Store
from audit.jobs.context import PILOT_RUNS
from audit.jobs.job import Job
from audit.jobs.trials import ScheduleTrial
from audit.planning.plan import Plan
from audit.verdicts.deterministic import DETERMINISM_RUNS
from audit.verdicts.evidence import Evidence, MethodEvidence
from audit.verdicts.measures import from_evidence
from audit.verdicts.method import Case
from reports.findings import Baseline, Findings, MethodFindings


@dataclass(frozen=True)
class Decided:
    """A method whose verdict is settled, with all else that its findings need."""

    experiment: Experiment
    case: Case
    control: Case
    retrained: Baseline

    @property
    def needs_explaining(self) -> bool:
        """Where a difference was seen, we ask whether the data shows, or only the request."""
        return self.case.epsilon_lower > 0 and self.case.epsilon_proven != 0

    @property
    def coin_experiment(self) -> CoinExperiment | None:
        spec, criteria = self.experiment.spec, self.experiment.criteria
        return CoinExperiment(spec, criteria, criteria.coins) if criteria.coins else None


def carry_out(plan: Plan, runner: Runner) -> tuple[Findings, Evidence]:
    experiments, cases = _decide(plan, runner)
    longest, store = max(experiments, key=lambda experiment: experiment.runs), runner.store
    original, retrained = (baseline(longest, store, arm) for arm in ("original", "retraining"))
    decided = [Decided(*pair, cases[0], retrained) for pair in zip(experiments, cases, strict=True)]
    runner.ensure(_further_jobs(decided, runner))
    described = runner.map("Describe the differences", _describe, decided)
    write_exposure(plan.sha256, {method.name: table for method, _, table in described})
    methods, evidence, _ = map(list, zip(*described, strict=True))
    findings = assemble(plan, experiments, store, original, retrained, methods)
    return findings, Evidence(plan_sha256=plan.sha256, methods=evidence)


def _decide(plan: Plan, runner: Runner) -> tuple[list[Experiment], list[Case]]:
    """A method that has exceeded the tolerance gets no more runs: the bound allows for that."""
    experiments = Experiment.all_of(plan, runs=0)
    cases: dict[int, Case] = {}
    analyses = plan.analyses
    if is_deterministic(experiments[0], runner):
        experiments, analyses = (
            [replace(each, by_distance=True) for each in experiments],
            [DETERMINISM_RUNS],
        )
    for runs in analyses:
        going = [
            i for i in range(len(experiments)) if i not in cases or not cases[i].exceeds_tolerance
        ]
        for index in going:
            experiments[index] = replace(experiments[index], runs=runs)
        live = [experiments[index] for index in going]
        runner.ensure(jobs_for(live, runner))
        for index, evidence in zip(going, runner.map("Attack", _evidence, live), strict=True):
            cases[index] = Case(evidence, plan.criteria)
    return experiments, list(cases.values())


def is_deterministic(control: Experiment, runner: Runner) -> bool:
    if runner.store.setup.learner.is_built_in:
        return False
    for runs in (PILOT_RUNS, DETERMINISM_RUNS):
        pilot = replace(control, runs=runs)
        runner.ensure(jobs_for([pilot], runner))
        if not pilot.is_deterministic(runner.store):
            return False
    return True


def jobs_for(experiments: list[Experiment], runner: Runner) -> list[Job]:
    shared: tuple[Arm, ...] = ("original", "retraining", "unlearned")
    arms = [(each, arm) for each in experiments for arm in (*shared, each.reference)]
    arms += [(each.in_full, "unlearned") for each in experiments if each.by_distance]
    return [job for each, arm in arms for job in each.jobs(arm, runner.store.setup.block)]


def _further_jobs(decided: list[Decided], runner: Runner) -> Iterator[Job]:
    setup = runner.store.setup
    for each in decided:
        yield from _schedule_trials(each.experiment, runner.store)
        yield from each.experiment.planned.trials.values()
        if each.coin_experiment:
            yield from each.coin_experiment.jobs(setup)
        if each.needs_explaining:
            yield from each.experiment.jobs("real_request", setup.block)


def _schedule_trials(experiment: Experiment, store: Store) -> list[ScheduleTrial]:
    """Only a method that takes rounds has a speed-up."""
    return trials_for(store.setup.learner) if experiment.cost(store).rounds else []


def _evidence(store: Store, experiment: Experiment) -> MethodEvidence:
    return experiment.evidence(store)


def _describe(
    store: Store, decided: Decided
) -> tuple[MethodFindings, MethodEvidence, pd.DataFrame]:
    experiment, evidence = decided.experiment, _with_explanations(store, decided)
    fields = experiment.from_outputs(store)
    fields |= from_evidence(Case(evidence, experiment.criteria), decided.control)
    people = exposure_table(experiment, store)
    findings = MethodFindings(
        **fields,
        speed_up=against_tuned_retraining(
            fields["accuracy"],
            fields["cost"],
            decided.retrained,
            store,
            _schedule_trials(experiment, store),
        ),
        exposure=summarise(people),
        coins=decided.coin_experiment.findings(store) if decided.coin_experiment else None,
    )
    return findings, evidence, people if decided.case.has_trials else people[:0]


def _with_explanations(store: Store, decided: Decided) -> MethodEvidence:
    experiment, evidence, further = decided.experiment, decided.case.evidence, {}
    if experiment.reference != "retraining":
        further["against_retraining"] = experiment.scores(store, "retraining")
    if decided.needs_explaining and experiment.spec.is_control:
        further["against_real_request"] = evidence.against_reference
    elif decided.needs_explaining:
        further["against_real_request"] = experiment.scores(store, "real_request")
    return evidence.model_copy(update=further)

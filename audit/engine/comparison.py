"""Auditing a plan's methods: decide each by its design, then explain what was found."""

from collections.abc import Sequence
from dataclasses import dataclass

from audit.designs import deterministic, paired
from audit.designs.design import Design, analysed, together
from audit.designs.experiment import Experiment
from audit.designs.one_run import coin_audit
from audit.designs.paired import Decision
from audit.engine.capacity import capacity
from audit.engine.exposure_table import write_exposure
from audit.engine.findings import assemble, baseline
from audit.engine.tuned_retraining import against_tuned_retraining
from audit.execution.scheduler import Store
from audit.jobs.analyses import Analysis
from audit.metrics.description import Description, describe_outputs
from audit.planning.plan import Plan
from audit.scoring import model_outputs
from audit.verdicts.evidence import Evidence, MethodEvidence
from audit.verdicts.measures import assess, utility_of
from audit.verdicts.method import Case
from reports.findings import Baseline, Findings, MethodFindings


@dataclass(frozen=True)
class _Explained:
    findings: MethodFindings
    evidence: MethodEvidence
    description: Description | None


def compare(plan: Plan, store: Store) -> Design[tuple[Findings, Evidence]]:
    decisions = yield from decide(Experiment.all_of(plan, store), plan.analyses)
    experiments = [each.experiment for each in decisions]
    longest = max(experiments, key=lambda experiment: experiment.runs)
    original, retrained = baseline(longest, "original"), baseline(longest, "retraining")
    control = decisions[0].case
    explained = yield from together(_explain(each, control, retrained) for each in decisions)
    tables = {each.findings.name: each.description for each in explained}
    write_exposure(plan, {name: each.table for name, each in tables.items() if each})
    findings = assemble(experiments, original, retrained, [each.findings for each in explained])
    return findings, Evidence(plan_sha256=plan.sha256, methods=[e.evidence for e in explained])


def decide(experiments: list[Experiment], analyses: Sequence[int]) -> Design[list[Decision]]:
    """The first experiment must be the control's."""
    if (yield from deterministic.applies(experiments[0])):
        return (yield from together(map(deterministic.decide, experiments)))
    return (yield from together(paired.decide(each, analyses) for each in experiments))


def _explain(decision: Decision, control: Case, retrained: Baseline) -> Design[_Explained]:
    experiment, plan = decision.experiment, decision.experiment.plan
    case = Case((yield from _with_other_references(decision)), plan.criteria)
    described = (yield from _describe(experiment)) if case.has_trials else None
    coins = (
        (yield from coin_audit(experiment, plan.criteria.coins)) if plan.criteria.coins else None
    )
    covered = yield from capacity(experiment)
    (gated, loss), cost = utility_of(case, plan.task), experiment.cost()
    speed_up = yield from against_tuned_retraining(gated.value, cost, retrained, experiment.store)
    first = experiment.store.cache[experiment.probed("unlearned").keys[0]]
    findings = MethodFindings(
        **dict(assess(case, control, described)),
        description=experiment.spec.method.description,
        settings=experiment.spec.settings,
        capacity=covered,
        utility=experiment.group("unlearned").means(plan.task),
        gated_utility=gated,
        utility_loss=loss,
        cost=cost,
        course=model_outputs.course(first),
        speed_up=speed_up,
        channels=model_outputs.channels(first),
        coins=coins,
        tuning=experiment.planned.tuning,
    )
    return _Explained(findings, case.evidence, described)


def _with_other_references(decision: Decision) -> Design[MethodEvidence]:
    """Where a difference was seen, we also ask whether the data shows, or only the request."""
    experiment, case = decision.experiment, decision.case
    further = {}
    if case.has_trials and experiment.reference != "retraining":
        further["against_retraining"] = experiment.scores("retraining")
    if case.epsilon_lower > 0 and case.epsilon_proven != 0:
        further["against_real_request"] = experiment.scores("real_request")
    yield [each.job for each in further.values()]
    scores = {name: each.result(experiment.store.cache) for name, each in further.items()}
    return case.evidence.model_copy(update=scores)


def _describe(experiment: Experiment) -> Design[Description]:
    setup, criteria = experiment.store.setup, experiment.plan.criteria
    people = setup.data.people[setup.split.train[setup.split.forgotten]]
    groups = [experiment.probed(arm) for arm in experiment.arms]
    given = people, criteria.delta, criteria.confidence
    analysis = Analysis.of("Describe the differences", describe_outputs, groups, *given)
    return analysed(analysis, experiment.store.cache)

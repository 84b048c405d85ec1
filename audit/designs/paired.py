"""The paired design: many unlearned models, each against a reference from another seed."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from audit.designs.design import Design
from audit.designs.experiment import Experiment
from audit.jobs.analyses import Analysis
from audit.verdicts.method import Case
from audit.verdicts.traces import traces
from reports.findings import Reason
from unlearners import Custom


@dataclass(frozen=True)
class Decision:
    experiment: Experiment
    """With the runs that it took."""
    case: Case


def decide(experiment: Experiment, analyses: Sequence[int]) -> Design[Decision]:
    """Test after so many runs. A method past the tolerance gets no more: the bound allows that."""
    for runs in analyses:
        experiment = replace(experiment, runs=runs)
        case = yield from _test(experiment)
        if case.exceeds_tolerance:
            break
    return Decision(experiment, case)


def _test(experiment: Experiment) -> Design[Case]:
    cache, scores = experiment.store.cache, experiment.scores(experiment.reference)
    found = Analysis.of("Attack", traces, [experiment.probed(arm) for arm in experiment.arms[:3]])
    yield [*experiment.jobs(*experiment.arms), scores.job, found.job]
    evidence = experiment.evidence(scores.result(cache), experiment.blocks("unlearned"))
    further = {"traces": found.result(cache), "caveats": _caveats(experiment)}
    return Case(evidence.model_copy(update=further), experiment.plan.criteria)


def _caveats(experiment: Experiment) -> list[Reason]:
    """A pinned seed makes all runs one, and the bound would then refute even retraining."""
    if not isinstance(experiment.spec.method, Custom):
        return []
    own, others = (experiment.group(arm).outputs.arrays["test"] for arm in experiment.arms[:2])
    is_pinned = (own == own[0]).all() and not (others == own[0]).all()
    return [Reason(cause="not_independent")] if is_pinned else []

"""The design for one model: it is ranked among the audit's own, or its distance from them taken."""

from dataclasses import replace

from torch import nn

from audit.designs import deterministic, people
from audit.designs.design import Design
from audit.designs.experiment import Experiment
from audit.metrics.intervals import utility_loss
from audit.planning.plan import Plan
from audit.scoring.model_outputs import Group, gated
from audit.user_code.loading import UserCode
from audit.verdicts.model_file import FileCase
from audit.verdicts.rank_test import SHADOW_RUNS, rank_model
from reports.findings import Match, MethodFindings, Ranks
from unlearners import Run, complete
from unlearners.probes import probe


def probed(model: nn.Module, plan: Plan) -> Group:
    evaluation = plan.setup.evaluation
    with UserCode("the model", "").blamed():
        (arrays,) = complete([probe(model, evaluation, plan.criteria.threat_model, Run())])
    block = {f"probe/{name}": array[None] for name, array in arrays.items()}
    return Group.join([block], 1, evaluation.labels)


def examine(model: Group, experiment: Experiment, method: MethodFindings) -> Design[FileCase]:
    """`experiment` and `method` are those of the method that is said to have made the model."""
    criteria, task = experiment.plan.criteria, experiment.plan.task
    runs = method.runs if method.match else criteria.runs + SHADOW_RUNS
    experiment = replace(experiment, runs=runs)
    yield experiment.jobs(*experiment.arms[1:])
    test: Ranks | Match
    if method.match:
        test = deterministic.match(model.outputs, experiment)
        outcomes = yield from people.by_distance(model.outputs, experiment, test)
    else:
        test, outcomes = _ranks(model, experiment), people.by_ranks(model.outputs, experiment)
    retrained, own = (gated(each.utility, task) for each in (experiment.group("retraining"), model))
    kind = task.metric(task.gate).higher_is_better, task.gate_is_relative
    loss = utility_loss(retrained, own, criteria.confidence, *kind)
    return FileCase(criteria, method, test, loss, outcomes=outcomes)


def _ranks(model: Group, experiment: Experiment) -> Ranks:
    untouched, criteria = experiment.store.setup.evaluation.untouched, experiment.plan.criteria
    groups = model, experiment.group(experiment.reference), experiment.group("original")
    own, references, originals = (each.outputs.of_records("test", untouched) for each in groups)
    return rank_model(own, references, originals, criteria.delta, criteria.confidence)

"""The design for a learner that gives the same model from every seed: distances decide."""

from dataclasses import replace

from attacks import Outputs
from audit.designs.design import Design
from audit.designs.experiment import Experiment
from audit.designs.paired import Decision
from audit.jobs.context import PILOT_RUNS
from audit.scoring.model_outputs import aligned
from audit.verdicts import deterministic
from audit.verdicts.deterministic import DETERMINISM_RUNS
from audit.verdicts.method import Case
from reports.findings import Match


def applies(control: Experiment) -> Design[bool]:
    """Our own learners are known to vary, and two seeds show that of most others."""
    if "stackable" in control.store.setup.learner.capabilities:
        return False
    for runs in (PILOT_RUNS, DETERMINISM_RUNS):
        pilot = replace(control, runs=runs)
        yield pilot.jobs("retraining", "original")
        if not deterministic.is_deterministic(*_baselines(pilot)):
            return False
    return True


def decide(experiment: Experiment) -> Design[Decision]:
    """A method that changes the model may still vary, so it is run for the whole budget."""
    criteria, spec = experiment.plan.criteria, experiment.spec
    experiment = in_full = replace(experiment, runs=DETERMINISM_RUNS)
    if spec.method.reads_model and not spec.is_control:
        in_full = replace(experiment, runs=criteria.runs)
    yield [*experiment.jobs(*experiment.arms), *in_full.jobs("unlearned")]
    evidence = experiment.evidence({}, in_full.blocks("unlearned"))
    found = match(in_full.group("unlearned").outputs, experiment)
    return Decision(experiment, Case(evidence.model_copy(update={"match": found}), criteria))


def match(models: Outputs, experiment: Experiment) -> Match:
    return deterministic.match(*aligned([models, *_baselines(experiment)]))


def _baselines(experiment: Experiment) -> tuple[Outputs, Outputs]:
    return experiment.group("retraining").outputs, experiment.group("original").outputs

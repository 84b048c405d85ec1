"""The parts of the findings that describe the audit itself."""

from typing import Literal

import numpy as np

from audit.common.hashing import PACKAGES, digest_source
from audit.designs.experiment import Experiment
from audit.engine.slices import breakdown
from audit.planning.plan import Plan
from audit.scoring import model_outputs
from audit.storage.keyed_hash import keyed
from audit.storage.output_index import outputs_sha256, write_index
from audit.verdicts.provenance import provenance
from reports.findings import (
    Baseline,
    DataSummary,
    Findings,
    LearnerSummary,
    MethodFindings,
    Provenance,
    RequestSummary,
)


def baseline(experiment: Experiment, arm: Literal["original", "retraining"]) -> Baseline:
    blocks, learner = experiment.training_blocks(arm), experiment.store.setup.learner
    return Baseline(
        utility=experiment.group(arm).means(experiment.plan.task),
        cost=model_outputs.cost(blocks, federated="federation" in learner.capabilities),
        course=model_outputs.course(blocks[0]),
    )


def assemble(
    experiments: list[Experiment],
    original: Baseline,
    retrained: Baseline,
    methods: list[MethodFindings],
) -> Findings:
    longest = max(experiments, key=lambda experiment: experiment.runs)
    plan, setup = longest.plan, longest.store.setup
    keys = [[each.probed(arm).keys for arm in each.arms] for each in experiments]
    write_index(plan.sha256, keys, setup.evaluation.labels)
    return Findings(
        criteria=plan.criteria,
        task=plan.task,
        data=data_summary(plan),
        request=request_summary(plan),
        learner=learner_summary(plan),
        original=original,
        retrained=retrained,
        methods=methods,
        breakdown=breakdown(
            setup,
            longest.group("original"),
            longest.group("retraining"),
            (experiment.group("unlearned") for experiment in experiments),
        ),
        provenance=_provenance(plan, experiments),
    )


def data_summary(plan: Plan) -> DataSummary:
    setup = plan.setup
    return DataSummary(
        name=setup.data.name,
        sha256=keyed(setup.data_sha256),
        classes=len(setup.data.classes.names) if setup.data.classes else None,
        train_rows=len(setup.split.train),
        test_rows=len(setup.split.test),
        guess=setup.task.guess(setup.evaluation.test, setup.request.retain),
    )


def learner_summary(plan: Plan) -> LearnerSummary:
    setup = plan.setup
    return LearnerSummary(
        network=setup.learner.network,
        parameters=sum(parameter.numel() for parameter in setup.untrained.parameters()) or None,
        federated="federation" in setup.learner.capabilities,
        settings=setup.learner.recipe(),
        starting_weights=plan.starting_weights,
    )


def request_summary(plan: Plan) -> RequestSummary:
    data, split, notes = plan.setup.data, plan.setup.split, plan.notes
    rows, fingerprints = split.train[split.forgotten], data.fingerprints()
    retained = fingerprints[split.train[~split.forgotten]]
    return RequestSummary(
        kind=split.kind,
        rows=len(rows),
        people=len(np.unique(data.people[rows])) if data.ids else None,
        names=plan.setup.request_names,
        not_found=len(notes.not_found),
        only_held_out=len(notes.only_held_out),
        copies=int(np.isin(retained, fingerprints[rows]).sum()),
        deleted_earlier=notes.deleted_earlier,
        deleted_not_found=len(notes.deleted_not_found),
    )


def _provenance(plan: Plan, experiments: list[Experiment]) -> Provenance:
    outputs = (each.group(arm).outputs for each in experiments for arm in each.arms[:2])
    return provenance(
        plan_sha256=plan.sha256,
        code_sha256=digest_source(*PACKAGES),
        outputs_sha256=outputs_sha256(outputs),
        libraries=("torch", *plan.setup.learner.libraries),
        device=plan.setup.machine.name,
        precision=plan.setup.learner.precision,
    )

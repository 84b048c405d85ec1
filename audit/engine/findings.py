"""The parts of the findings that describe the audit itself."""

import platform
from datetime import UTC, datetime
from importlib.metadata import version
from typing import Literal

import numpy as np

from audit.common.hashing import PACKAGES, digest_source
from audit.engine.experiment import Arm, Experiment
from audit.engine.slices import breakdown
from audit.execution.scheduler import Store
from audit.planning.plan import Plan
from audit.scoring import model_outputs
from audit.storage.keyed_hash import keyed
from audit.storage.output_index import outputs_sha256, write_index
from audit.verdicts.procedure import PROCEDURE
from reports.findings import (
    Baseline,
    DataSummary,
    Findings,
    LearnerSummary,
    MethodFindings,
    Provenance,
    RequestSummary,
)


def baseline(
    experiment: Experiment, store: Store, arm: Literal["original", "retraining"]
) -> Baseline:
    blocks = experiment.training_blocks(store, arm)
    return Baseline(
        accuracy=experiment.group(store, arm).accuracy,
        cost=model_outputs.cost(blocks, federated=bool(store.setup.learner.federated)),
        course=model_outputs.course(blocks[0]),
    )


def assemble(
    plan: Plan,
    experiments: list[Experiment],
    store: Store,
    original: Baseline,
    retrained: Baseline,
    methods: list[MethodFindings],
) -> Findings:
    setup, longest = plan.setup, max(experiments, key=lambda experiment: experiment.runs)
    _index_outputs(plan, experiments, store)
    return Findings(
        criteria=plan.criteria,
        data=DataSummary(
            name=setup.data.name,
            sha256=keyed(setup.data_sha256),
            classes=len(setup.data.labels.names),
            train_rows=len(setup.split.train),
            test_rows=len(setup.split.test),
        ),
        request=request_summary(plan),
        learner=LearnerSummary(
            network=setup.learner.network,
            parameters=sum(parameter.numel() for parameter in setup.untrained.parameters()) or None,
            federated=bool(setup.learner.federated),
            settings=setup.learner.recipe(),
            starting_weights=plan.starting_weights,
        ),
        original=original,
        retrained=retrained,
        methods=methods,
        breakdown=breakdown(
            setup,
            longest.group(store, "original"),
            longest.group(store, "retraining"),
            (experiment.group(store, "unlearned") for experiment in experiments),
        ),
        provenance=_provenance(plan, experiments, store),
    )


def request_summary(plan: Plan) -> RequestSummary:
    data, split, notes = plan.setup.data, plan.setup.split, plan.notes
    rows, fingerprints = split.train[split.forgotten], data.fingerprints()
    retained = fingerprints[split.train[~split.forgotten]]
    return RequestSummary(
        kind=split.kind,
        rows=len(rows),
        people=len(np.unique(data.people[rows])) if data.ids else None,
        names=[data.labels.names[code] for code in split.classes],
        not_found=len(notes.not_found),
        only_held_out=len(notes.only_held_out),
        copies=int(np.isin(retained, fingerprints[rows]).sum()),
        deleted_earlier=notes.deleted_earlier,
        deleted_not_found=len(notes.deleted_not_found),
    )


def _arms(experiment: Experiment) -> tuple[Arm, ...]:
    return "unlearned", experiment.reference, "original", "retraining"


def _index_outputs(plan: Plan, experiments: list[Experiment], store: Store) -> None:
    setup = plan.setup
    jobs = [
        [[job.key(setup) for job in experiment.jobs(arm, setup.block)] for arm in _arms(experiment)]
        for experiment in experiments
    ]
    write_index(plan.sha256, jobs, experiments[0].group(store, "original").outputs.labels)


def _provenance(plan: Plan, experiments: list[Experiment], store: Store) -> Provenance:
    outputs = (
        experiment.group(store, arm).outputs
        for experiment in experiments
        for arm in _arms(experiment)[:2]
    )
    libraries = ("unlearn-audit", "torch", "numpy", "scipy", "scikit-learn")
    return Provenance(
        created=datetime.now(UTC).replace(microsecond=0),
        plan_sha256=plan.sha256,
        code_sha256=digest_source(*PACKAGES),
        outputs_sha256=outputs_sha256(outputs),
        procedure=PROCEDURE,
        versions={name: version(name) for name in libraries}
        | {"python": platform.python_version()},
        device=plan.setup.machine.name,
        precision=plan.setup.learner.precision,
    )

"""The parts of the findings that describe the audit itself."""

import platform
from datetime import UTC, datetime
from importlib.metadata import version
from typing import Literal

import numpy as np

from audit.assessment import group
from audit.breakdown import breakdown
from audit.contest import Contest, Side
from audit.digests import PACKAGES, digest_source
from audit.filing.index import outputs_sha256, write_index
from audit.filing.keyed import keyed
from audit.filing.procedure import PROCEDURE
from audit.planning import Plan
from audit.runs.runner import Store
from reports.findings import (
    Baseline,
    DataSummary,
    Findings,
    LearnerSummary,
    MethodFindings,
    Provenance,
    RequestSummary,
)


def baseline(contest: Contest, store: Store, side: Literal["original", "retraining"]) -> Baseline:
    blocks = contest.training_blocks(store, side)
    return Baseline(
        accuracy=contest.group(store, side).accuracy,
        cost=group.cost(blocks, federated=bool(store.setup.learner.federated)),
        course=group.course(blocks[0]),
    )


def assemble(
    plan: Plan,
    contests: list[Contest],
    store: Store,
    original: Baseline,
    retrained: Baseline,
    methods: list[MethodFindings],
) -> Findings:
    setup, longest = plan.setup, max(contests, key=lambda contest: contest.runs)
    _index_outputs(plan, contests, store)
    return Findings(
        criteria=plan.criteria,
        data=DataSummary(
            name=setup.data.name,
            sha256=keyed(setup.data_sha256),
            classes=len(setup.data.labels.names),
            train_rows=len(setup.division.train),
            test_rows=len(setup.division.test),
        ),
        request=request_summary(plan),
        learner=LearnerSummary(
            network=setup.learner.network,
            parameters=sum(parameter.numel() for parameter in setup.blueprint.parameters()) or None,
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
            (contest.group(store, "unlearned") for contest in contests),
        ),
        provenance=_provenance(plan, contests, store),
    )


def request_summary(plan: Plan) -> RequestSummary:
    data, division, remarks = plan.setup.data, plan.setup.division, plan.remarks
    rows, fingerprints = division.train[division.forgotten], data.fingerprints()
    retained = fingerprints[division.train[~division.forgotten]]
    return RequestSummary(
        kind=division.kind,
        rows=len(rows),
        people=len(np.unique(data.people[rows])) if data.ids else None,
        names=[data.labels.names[code] for code in division.classes],
        not_found=len(remarks.not_found),
        only_held_out=len(remarks.only_held_out),
        copies=int(np.isin(retained, fingerprints[rows]).sum()),
        deleted_earlier=remarks.deleted_earlier,
        deleted_not_found=len(remarks.deleted_not_found),
    )


def _sides(contest: Contest) -> tuple[Side, ...]:
    return "unlearned", contest.reference, "original", "retraining"


def _index_outputs(plan: Plan, contests: list[Contest], store: Store) -> None:
    setup = plan.setup
    jobs = [
        [[job.key(setup) for job in contest.jobs(side, setup.block)] for side in _sides(contest)]
        for contest in contests
    ]
    write_index(plan.sha256, jobs, contests[0].group(store, "original").outputs.labels)


def _provenance(plan: Plan, contests: list[Contest], store: Store) -> Provenance:
    outputs = (
        contest.group(store, side).outputs for contest in contests for side in _sides(contest)[:2]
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

"""The findings of a replay."""

from pathlib import Path

from audit.common.hashing import PACKAGES, digest, digest_source
from audit.designs.replay import Replayed
from audit.engine.findings import data_summary, learner_summary, request_summary
from audit.model_files.receipts import key_sha256
from audit.planning.plan import Plan
from audit.storage.keyed_hash import keyed
from audit.storage.person_results import write_results
from audit.verdicts.provenance import provenance
from audit.verdicts.replay import judge_replay
from reports.findings import ReplayCertificate, ReplayFindings


def request_sha256(plan: Plan) -> str:
    return keyed(digest("request", sorted(person.key for person in plan.requested)))


def replay_findings(plan: Plan, path: Path, sha256: str, replayed: Replayed) -> ReplayFindings:
    """Each person's own result goes to the cache."""
    people = write_results(plan.sha256, sha256, plan.requested, replayed.results)
    verdict, reasons = judge_replay(replayed.replay, people, plan.starting_weights.undeclared)
    learner = plan.setup.learner
    return ReplayFindings(
        criteria=plan.criteria,
        data=data_summary(plan),
        request=request_summary(plan),
        learner=learner_summary(plan),
        certificate=ReplayCertificate(
            model_name=path.name,
            model_sha256=sha256,
            verdict=verdict,
            reasons=reasons,
            people=people,
            requests=plan.requests,
            ledger_head=plan.ledger_head,
            replay=replayed.replay,
            request_sha256=request_sha256(plan),
            key_sha256=key_sha256(),
        ),
        provenance=provenance(
            plan_sha256=plan.sha256,
            code_sha256=digest_source(*PACKAGES),
            outputs_sha256=digest(),
            libraries=("pandas", "torch", *learner.libraries),
            device=plan.setup.machine.name,
            precision=learner.precision,
        ),
    )

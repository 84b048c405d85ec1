"""Judging one model file."""

from collections import Counter
from dataclasses import replace
from hashlib import sha256
from math import ceil
from pathlib import Path
from typing import TypeVar

import numpy as np

from audit.common.errors import InputError
from audit.common.files import Location, prepare
from audit.config.audit_file import Source
from audit.designs import one_file
from audit.designs.design import follow
from audit.designs.experiment import Experiment
from audit.designs.replay import calls_for, has_other_split, leaves_to_tests, may_replay
from audit.designs.replay import replay as replay_file
from audit.engine.bookkeeping import record_certificate, with_ledger
from audit.engine.comparison import compare
from audit.engine.replay_findings import replay_findings
from audit.engine.session import log_attempt, open_cluster, open_plan, open_runner
from audit.model_files.contents import Contents, examine_contents
from audit.model_files.folders import read_model, with_its_name
from audit.model_files.formats import load_model
from audit.model_files.receipts import Receipt, read_receipt
from audit.planning.ledger_state import Work
from audit.planning.plan import Plan
from audit.publishing import output_folder
from audit.replay.outside import reaches_outside
from audit.replay.reach import runs_users_code
from audit.scoring.model_outputs import Group
from audit.storage.person_results import write_results
from audit.verdicts.evidence import Evidence
from audit.verdicts.model_file import FileCase, judge_file, judge_people
from reports.findings import (
    Certificate,
    Findings,
    Match,
    Ranks,
    ReceiptStatus,
    Replay,
    ReplayFindings,
)
from unlearners import Retrain, released

F = TypeVar("F", Findings, ReplayFindings)


def certify(
    settings: Source,
    method: object,
    model: Location,
    out: Location,
    *,
    workers: int | None = None,
    cluster: str | None = None,
    progress: bool = False,
    replay: bool = True,
    tuned: Location | None = None,
) -> Findings | ReplayFindings:
    """Judge a file that `method` is said to have made.

    For `retrain`, the training is first replayed and compared with the file (docs/replay.md). If
    that settles nothing, and for any other method, the method is audited and the file is ranked
    among the audit's models.

    Args:
        settings, out, workers, cluster, progress: As for `run`.
        method: The name of a built-in method or of one in the audit file, or the function itself.
        model: The file to judge.
        replay: If false, the file is only tested, even if its method is `retrain`.
        tuned: The `tuned.toml` of an audit of this request, for the method's settings.

    Returns:
        The findings. The file's verdict is `findings.certificate.verdict`.

    Raises:
        InputError: Also for a file that is damaged or does not fit the learner.
        Interrupted: As for `run`.
    """
    with open_cluster(cluster) as nodes:
        path = with_its_name(Path(model))
        plan = open_plan(settings, method, nodes, Work("certify", path), tuned)
        content, receipt = read_model(path), read_receipt(path)
        digest, attempt, replayed = sha256(content).hexdigest(), None, None
        if replay and _is_retrain(plan) and may_replay(plan, receipt):
            prepare(Path(out))
            attempt, calls = log_attempt(plan), calls_for(plan, receipt, digest)
            replayed = replay_file(plan, path, content, calls, receipt)
            if not leaves_to_tests(plan, replayed.replay, receipt):
                settled = attempt.finish(replay_findings(plan, path, digest, replayed))
                return _issued(settled, None, plan, path, Path(out))
        _check_budget(plan)
        _check_split(plan, receipt, digest)
        probed, contents = _load(content, path, plan)
        prepare(Path(out))
        with open_runner(plan, workers, progress, nodes) as runner:
            attempt = attempt or log_attempt(plan)
            findings, evidence = follow(compare(plan, runner.store), runner)
            experiment = Experiment.all_of(plan, runner.store)[-1]
            case = follow(one_file.examine(probed, experiment, findings.methods[-1]), runner)
    unequal = replayed.replay if replayed else None
    case = replace(case, receipt=_status(receipt, digest, plan, unequal), **vars(contents))
    # Any proof, and any test of retraining, takes the code to learn only from the rows it is given.
    is_declared = plan.settings.learner.self_contained
    if _is_retrain(plan) or (case.method.verdict == "proven" and not is_declared):
        case = replace(case, reaches_outside=reaches_outside(plan, path))
    certificate = _certificate(plan, path, digest, case, probed.means(plan.task))
    certificate = certificate.model_copy(update={"replay": unequal})
    findings = attempt.finish(findings.model_copy(update={"certificate": certificate}))
    return _issued(findings, evidence, plan, path, Path(out))


def _is_retrain(plan: Plan) -> bool:
    return type(plan.specs[-1].method) is Retrain


def _issued(findings: F, evidence: Evidence | None, plan: Plan, path: Path, out: Path) -> F:
    findings = with_ledger(findings, plan, path)
    output_folder.write(out, findings, evidence)
    record_certificate(plan, findings, path)
    return findings


def _certificate(
    plan: Plan, path: Path, digest: str, case: FileCase, utility: dict[str, float | None]
) -> Certificate:
    verdict, reasons = judge_file(case)
    return Certificate(
        model_name=path.name,
        model_sha256=digest,
        verdict=verdict,
        reasons=reasons,
        basis="receipt" if verdict == "proven" else "tests",
        people=write_results(plan.sha256, digest, plan.requested, judge_people(case)),
        requests=plan.requests,
        ledger_head=plan.ledger_head,
        outcomes=dict(sorted(Counter(case.outcomes).items())),
        receipt=case.receipt,
        ranks=case.test if isinstance(case.test, Ranks) else None,
        match=case.test if isinstance(case.test, Match) else None,
        stored_rows=case.stored_rows,
        fitted_on_request=case.fitted_on_request,
        unjudged=case.unjudged,
        reaches_outside=case.reaches_outside,
        utility=utility,
        utility_loss=case.utility_loss,
    )


def _load(content: bytes, path: Path, plan: Plan) -> tuple[Group, Contents]:
    """What the model answers, and what else its file holds."""
    setup, method = plan.setup, plan.specs[-1].method
    untrained = method.build(setup.learner, setup.request, np.random.default_rng(0))
    model = load_model(content, path, released(untrained), setup)
    probed = one_file.probed(model, plan)
    if any(getattr(layer, "max_norm", None) for layer in model.modules()):
        # Such an embedding has changed the rows that it looked up.
        model = load_model(content, path, released(untrained), setup)
    return probed, examine_contents(content, path, model, setup)


def _check_budget(plan: Plan) -> None:
    criteria = plan.criteria
    if criteria.runs < (needed := ceil(1 / (1 - criteria.confidence))):
        raise InputError(
            f"audit.runs = {criteria.runs} is too few for one model to stand out among; use at "
            f"least {needed:,}"
        )


def _check_split(plan: Plan, receipt: Receipt | None, digest: str) -> None:
    is_retrained = receipt and (receipt.action, receipt.model_sha256) == ("unlearn", digest)
    call = receipt.call if is_retrained and receipt and not receipt.was_edited else None
    if call and has_other_split(plan, call):
        raise InputError(
            "the file was retrained on a split that was drawn without the requested people, and "
            "tests would compare it with models of another; certify it by replay, with the method "
            "retrain, or state your own split in data.split and retrain"
        )


def _status(
    receipt: Receipt | None, digest: str, plan: Plan, unequal: Replay | None
) -> ReceiptStatus:
    """A receipt does not show what else the user's code read on that day. Only a replay does."""
    status = receipt.status(digest, plan.specs[-1].sha256, plan.setup) if receipt else "absent"
    if status == "matches" and _is_retrain(plan) and runs_users_code(plan):
        return "not_replayed" if unequal else "needs_replay"
    return status

"""Judging one model file."""

from collections import Counter
from dataclasses import replace
from hashlib import sha256
from math import ceil
from pathlib import Path

import numpy as np

from audit.common.errors import InputError
from audit.common.files import Location, prepare
from audit.designs import one_file
from audit.designs.design import follow
from audit.designs.experiment import Experiment
from audit.engine.comparison import compare
from audit.engine.session import Source, log_attempt, open_cluster, open_plan, open_runner
from audit.model_files.contents import Contents, examine_contents
from audit.model_files.folders import read_model
from audit.model_files.formats import load_model
from audit.model_files.receipts import read_receipt
from audit.planning.plan import Plan
from audit.publishing import output_folder
from audit.scoring.model_outputs import Group
from audit.storage.person_results import write_results
from audit.verdicts.model_file import FileCase, judge_file, judge_people
from reports.findings import Certificate, Findings, Match, Ranks, ReceiptStatus
from unlearners import released


def certify(
    settings: Source,
    method: object,
    model: Location,
    out: Location,
    *,
    workers: int | None = None,
    cluster: str | None = None,
    progress: bool = False,
) -> Findings:
    """Audit `method`, then rank the file that it is said to have made among the audit's models.

    Args:
        settings, out, workers, cluster, progress: As for `run`.
        method: The name of a built-in method or of one in the audit file, or the function itself.
        model: The file to judge.

    Returns:
        The findings. The file's verdict is `findings.certificate.verdict`.

    Raises:
        InputError: Also for a file that is damaged or does not fit the learner.
        Interrupted: As for `run`.
    """
    with open_cluster(cluster) as nodes:
        plan, path = open_plan(settings, method, nodes), Path(model)
        _check_budget(plan)
        probed, digest, contents = _load(path, plan)
        receipt = _receipt(path, digest, plan)
        prepare(Path(out))
        with open_runner(plan, workers, progress, nodes) as runner:
            attempt = log_attempt(plan)
            findings, evidence = follow(compare(plan, runner.store), runner)
            experiment = Experiment.all_of(plan, runner.store)[-1]
            case = follow(one_file.examine(probed, experiment, findings.methods[-1]), runner)
    case = replace(case, receipt=receipt, **vars(contents))
    certificate = _certificate(plan, path, digest, case, probed.means(plan.task))
    findings = attempt.finish(findings.model_copy(update={"certificate": certificate}))
    output_folder.write(Path(out), findings, evidence)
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
        utility=utility,
        utility_loss=case.utility_loss,
    )


def _load(path: Path, plan: Plan) -> tuple[Group, str, Contents]:
    """What the model answers, the hash of the bytes that were loaded, and what else they hold."""
    content, setup, method = read_model(path), plan.setup, plan.specs[-1].method
    untrained = method.build(setup.learner, setup.request, np.random.default_rng(0))
    model = load_model(content, path, released(untrained), setup)
    probed = one_file.probed(model, plan)
    return probed, sha256(content).hexdigest(), examine_contents(content, path, model, setup)


def _check_budget(plan: Plan) -> None:
    criteria = plan.criteria
    if criteria.runs < (needed := ceil(1 / (1 - criteria.confidence))):
        raise InputError(
            f"audit.runs = {criteria.runs} is too few for one model to stand out among; use at "
            f"least {needed:,}"
        )


def _receipt(path: Path, digest: str, plan: Plan) -> ReceiptStatus:
    receipt = read_receipt(path)
    return receipt.status(digest, plan.specs[-1].sha256, plan.setup) if receipt else "absent"

"""Judging one model file."""

from dataclasses import replace
from hashlib import sha256
from math import ceil
from pathlib import Path

import numpy as np
from torch import nn

from attacks import Outputs
from audit import folder
from audit.assessment.file_verdict import FileCase, judge_file
from audit.assessment.group import Group
from audit.assessment.intervals import one_models_loss
from audit.assessment.ranks import TEACHING_RUNS, rank_model
from audit.contest import Contest, Side
from audit.data.files import Location, prepare, read_bytes
from audit.engine import conduct
from audit.errors import InputError
from audit.model_contents import Contents, examine_contents
from audit.model_files import load_model
from audit.opening import Source, log_attempt, open_cluster, open_plan, open_runner
from audit.planning import Plan
from audit.receipts import read_receipt
from audit.runs.runner import Runner
from audit.user_code import UserCode
from reports.findings import (
    Accuracy,
    Certificate,
    Findings,
    Match,
    MethodFindings,
    Ranks,
    ReceiptStatus,
)
from unlearners import Run, complete, released
from unlearners.probes import probe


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

    The verdict is `findings.certificate.verdict`. Everything else is as in `run`.
    """
    with open_cluster(cluster) as nodes:
        plan, path = open_plan(settings, method, nodes), Path(model)
        _check_budget(plan)
        loaded, digest, contents = _load(path, plan)
        receipt = _receipt(path, digest, plan)
        prepare(Path(out))
        with open_runner(plan, workers, progress, nodes) as runner:
            attempt = log_attempt(plan)
            findings, evidence = conduct(plan, runner)
            audited = findings.methods[-1]
            case, accuracy = examine(loaded, plan, runner, audited)
    case = replace(case, receipt=receipt, **vars(contents))
    verdict, reasons = judge_file(case)
    certificate = Certificate(
        model_name=path.name,
        model_sha256=digest,
        verdict=verdict,
        reasons=reasons,
        receipt=receipt,
        ranks=case.test if isinstance(case.test, Ranks) else None,
        match=case.test if isinstance(case.test, Match) else None,
        stored_rows=case.stored_rows,
        fitted_on_request=case.fitted_on_request,
        unjudged=case.unjudged,
        accuracy=accuracy,
        accuracy_loss=case.accuracy_loss,
    )
    findings = attempt.finish(findings.model_copy(update={"certificate": certificate}))
    folder.write(Path(out), findings, evidence)
    return findings


def _load(path: Path, plan: Plan) -> tuple[nn.Module, str, Contents]:
    """With the hash of the bytes that were loaded, and what else they hold."""
    content, setup, method = read_bytes(path), plan.setup, plan.entrants[-1].method
    blueprint = method.build(setup.learner, setup.request, np.random.default_rng(0))
    model = load_model(content, path, released(blueprint), setup)
    _probed(model, plan)  # A model that cannot answer is found before any training.
    return model, sha256(content).hexdigest(), examine_contents(content, path, model, setup)


def _check_budget(plan: Plan) -> None:
    criteria = plan.criteria
    if criteria.runs < (needed := ceil(1 / (1 - criteria.confidence))):
        raise InputError(
            f"audit.runs = {criteria.runs} is too few for one model to stand out among; use at "
            f"least {needed:,}"
        )


def _probed(model: nn.Module, plan: Plan) -> Group:
    bench = plan.setup.bench
    with UserCode("the model", "").blamed():
        (arrays,) = complete([probe(model, bench, plan.criteria.threat_model, Run())])
    block = {f"probe/{name}": array[None] for name, array in arrays.items()}
    return Group.join([block], 1, {name: each.labels for name, each in bench.attacked.items()})


def _receipt(path: Path, digest: str, plan: Plan) -> ReceiptStatus:
    receipt = read_receipt(path)
    return receipt.status(digest, plan.entrants[-1].sha256, plan.setup) if receipt else "absent"


def examine(
    model: nn.Module, plan: Plan, runner: Runner, method: MethodFindings
) -> tuple[FileCase, Accuracy]:
    """Test one model against the audit's own, of which it trains those that are missing."""
    probed = _probed(model, plan)
    criteria, store = plan.criteria, runner.store
    runs = method.runs if method.match else criteria.runs + TEACHING_RUNS
    contest = replace(Contest.all_of(plan, runs)[-1], by_distance=bool(method.match))
    sides: tuple[Side, ...] = (contest.reference, "original", "retraining")
    runner.ensure(job for side in sides for job in contest.jobs(side, plan.setup.block))
    references, originals, retrained = (contest.group(store, side) for side in sides)
    worlds = (_untouched(each.outputs, plan) for each in (probed, references, originals))
    own, of_references, of_originals = worlds
    case = FileCase(
        criteria,
        method,
        contest.match(store, probed.outputs)
        if method.match
        else rank_model(own, of_references, of_originals, criteria.delta, criteria.confidence),
        one_models_loss(
            retrained.retained_accuracy, probed.retained_accuracy[0], criteria.confidence
        ),
    )
    return case, probed.accuracy


def _untouched(models: Outputs, plan: Plan) -> Outputs:
    """Without the held-out records of forgotten classes, which the request does touch."""
    labels = models.labels["test"]
    kept = np.isin(labels, plan.setup.request.retain.labels)
    arrays = {**models.arrays, "test": models.arrays["test"][:, kept]}
    return Outputs(arrays, {**models.labels, "test": labels[kept]})

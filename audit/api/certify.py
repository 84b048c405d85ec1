"""Judging one model file."""

from dataclasses import replace
from hashlib import sha256
from math import ceil
from pathlib import Path

import numpy as np
from torch import nn

from attacks import Outputs
from audit.common.errors import InputError
from audit.common.files import Location, prepare, read_bytes
from audit.engine.experiment import Arm, Experiment
from audit.engine.loop import carry_out
from audit.engine.session import Source, log_attempt, open_cluster, open_plan, open_runner
from audit.execution.scheduler import Runner
from audit.metrics.intervals import one_models_loss
from audit.model_files.contents import Contents, examine_contents
from audit.model_files.formats import load_model
from audit.model_files.receipts import read_receipt
from audit.planning.plan import Plan
from audit.publishing import output_folder
from audit.scoring.model_outputs import Group
from audit.user_code.loading import UserCode
from audit.verdicts.model_file import FileCase, judge_file
from audit.verdicts.rank_test import SHADOW_RUNS, rank_model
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
            findings, evidence = carry_out(plan, runner)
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
    output_folder.write(Path(out), findings, evidence)
    return findings


def _load(path: Path, plan: Plan) -> tuple[nn.Module, str, Contents]:
    """With the hash of the bytes that were loaded, and what else they hold."""
    content, setup, method = read_bytes(path), plan.setup, plan.specs[-1].method
    untrained = method.build(setup.learner, setup.request, np.random.default_rng(0))
    model = load_model(content, path, released(untrained), setup)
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
    evaluation = plan.setup.evaluation
    with UserCode("the model", "").blamed():
        (arrays,) = complete([probe(model, evaluation, plan.criteria.threat_model, Run())])
    block = {f"probe/{name}": array[None] for name, array in arrays.items()}
    return Group.join([block], 1, {name: each.labels for name, each in evaluation.attacked.items()})


def _receipt(path: Path, digest: str, plan: Plan) -> ReceiptStatus:
    receipt = read_receipt(path)
    return receipt.status(digest, plan.specs[-1].sha256, plan.setup) if receipt else "absent"


def examine(
    model: nn.Module, plan: Plan, runner: Runner, method: MethodFindings
) -> tuple[FileCase, Accuracy]:
    """Test one model against the audit's own, of which it trains those that are missing."""
    probed = _probed(model, plan)
    criteria, store = plan.criteria, runner.store
    runs = method.runs if method.match else criteria.runs + SHADOW_RUNS
    experiment = replace(Experiment.all_of(plan, runs)[-1], by_distance=bool(method.match))
    arms: tuple[Arm, ...] = (experiment.reference, "original", "retraining")
    runner.ensure(job for arm in arms for job in experiment.jobs(arm, plan.setup.block))
    references, originals, retrained = (experiment.group(store, arm) for arm in arms)
    worlds = (_untouched(each.outputs, plan) for each in (probed, references, originals))
    own, of_references, of_originals = worlds
    case = FileCase(
        criteria,
        method,
        experiment.match(store, probed.outputs)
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

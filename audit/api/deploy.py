"""One model to deploy. Its randomness comes from the system's entropy, and is not recorded."""

from dataclasses import replace
from hashlib import sha256
from pathlib import Path

import numpy as np
from torch import nn

from audit.common.errors import InputError
from audit.common.files import Location, prepare
from audit.config.audit_file import Source
from audit.engine.bookkeeping import record_model
from audit.engine.session import open_plan
from audit.model_files.folders import read_model, write_model
from audit.model_files.formats import check_ending, load_model, serialised
from audit.model_files.receipts import Action, Receipt, read_receipt, receipt_path
from audit.planning.ledger_state import Work
from audit.planning.plan import Plan
from audit.storage.cache import write_whole
from unlearners import Layout, Request, Run, complete
from unlearners.inference import logits
from unlearners.learners.pretrained.models import AsGiven
from unlearners.training.lockstep import Steps


def train(
    settings: Source, method: object, out: Location, *, tuned: Location | None = None
) -> Receipt:
    """Train on all training rows, as `method` needs it, and write the model with a receipt."""
    plan, out = open_plan(settings, method, work=Work("train"), tuned=tuned), Path(out)
    setup, chosen = plan.setup, plan.specs[-1].method
    _reserve(out, plan)
    model = _made(chosen.train(setup.learner, setup.train, setup.request, Run()), setup.layout)
    return _write("train", model, out, plan, None)


def unlearn(
    settings: Source,
    method: object,
    model: Location | None,
    out: Location,
    *,
    tuned: Location | None = None,
) -> Receipt:
    """Apply `method` and the request to a model file, and write the result with a receipt.

    `retrain` reads no model.
    """
    work = Work("unlearn", Path(model) if model else None)
    plan, out = open_plan(settings, method, work=work, tuned=tuned), Path(out)
    setup, chosen = plan.setup, plan.specs[-1].method
    _reserve(out, plan)
    start, content = chosen.build(setup.learner, setup.request, np.random.default_rng()), None
    origin = None
    if chosen.reads_model:
        plan.require_rows(plan.specs[-1].name)
        if model is None:
            raise InputError(f"{plan.specs[-1].name} needs the model to unlearn from; give it")
        content = read_model(Path(model))
        start = load_model(content, Path(model), start, setup)
        if isinstance(start, AsGiven):
            raise InputError(
                f"{model} is not the base of learner.pretrained with only what learner.trainable "
                'trains; state its own learner.lora, or set trainable = "all"'
            )
        if chosen.training is not None:
            origin = _origin(Path(model), content, plan)
    unlearned = _made(
        chosen.unlearn(start, _last_request(plan), setup.learner, Run()), setup.layout
    )
    return _write("unlearn", unlearned, out, plan, content, origin)


def _last_request(plan: Plan) -> Request:
    """Of a model that was unlearned before, only those who have asked since."""
    whole = plan.setup.request
    if not plan.steps:
        return whole
    if not (rows := plan.steps[-1].rows):
        raise InputError(
            "the table has no training row of anyone who has asked since this model was unlearned; "
            "log the request first, or use retrain if their rows are erased"
        )
    return replace(whole, forget=whole.forget[np.array(rows)])


def _origin(model: Path, content: bytes, plan: Plan) -> Receipt:
    """A proof that rests on the training needs the very rows that it is reckoned for."""
    receipt = read_receipt(model)
    if not (receipt and receipt.shows_training(sha256(content).hexdigest(), plan.setup)):
        raise InputError(
            f"{plan.specs[-1].name} has a proof only for a model that `train` made from the "
            f"same rows and split, and no receipt shows that of {model}. State your own split, "
            "keep the data as it was, and list everyone who has asked so far in the request"
        )
    return receipt


def _made(task: Steps[nn.Module], layout: Layout) -> nn.Module:
    try:
        return complete([task], layout)[0]
    except ValueError as error:  # A method's refusal of this model, or the user's own code.
        raise InputError(str(error)) from error


def _reserve(out: Path, plan: Plan) -> None:
    check_ending(out, plan.setup.learner)
    for path in (out, receipt_path(out)):
        if path.exists():
            raise InputError(f"{path} exists, and is never overwritten; choose another name")
    prepare(out.parent)


def _write(
    action: Action,
    model: nn.Module,
    out: Path,
    plan: Plan,
    source: bytes | None,
    origin: Receipt | None = None,
) -> Receipt:
    setup, planned = plan.setup, plan.methods[-1]
    if np.isnan(logits(model, setup.evaluation.test)).any():
        raise InputError("the model diverged, and was not written; lower the learning rate")
    plan.code.check()
    content = serialised(model, out, setup.learner)
    hashes = sha256(content).hexdigest(), sha256(source).hexdigest() if source else None
    receipt = Receipt.issued(action, planned.spec, planned.claim, setup, *hashes, origin)
    record_model(plan, action, out, content, source)  # First, so that no model goes unrecorded.
    write_model(out, content)
    write_whole(receipt_path(out), receipt.model_dump_json(indent=1).encode())
    return receipt

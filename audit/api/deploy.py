"""One model to deploy. Its randomness comes from the system's entropy.

Plain training and `retrain` keep their seed in the receipt, for a replay. Any other method's
guarantee may rest on its noise staying secret, so nothing of that is recorded.
"""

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
from audit.replay.job import Job
from audit.replay.reach import learners_code
from audit.replay.rows import given_rows, original_rows, rule_for
from audit.replay.trainer import limited_to, refusals_as_bad_input
from audit.storage.cache import write_whole
from reports.findings import Call
from unlearners import Layout, Request, Retrain, Run, complete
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
    if chosen.training is None:
        return _replayable("train", out, plan)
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
    if type(chosen) is Retrain:
        return _replayable("unlearn", out, plan)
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


def _replayable(action: Action, out: Path, plan: Plan) -> Receipt:
    """On one thread, since sums that are split among more depend on their number."""
    setup, rule = plan.setup, rule_for(plan, is_ours=True)
    rows = original_rows(plan, rule) if action == "train" else given_rows(plan, rule)
    chosen = {"seed": Run().seed() % 2**31, "rows": rule, "threads": 1, "device": setup.device}
    call = Call.model_validate(chosen)
    with limited_to(call.threads), refusals_as_bad_input():
        model = Job.of(plan, rows, call, learners_code(plan), out).train()
    if "storable" not in setup.learner.capabilities:  # The job's model has none of the table.
        model = setup.learner.wrap(setup.learner.unwrap(model), setup.untrained)
    return _write(action, model, out, plan, None, call=call)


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
    with refusals_as_bad_input():
        return complete([task], layout)[0]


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
    call: Call | None = None,
) -> Receipt:
    setup, planned = plan.setup, plan.methods[-1]
    content = serialised(model, out, setup.learner)  # First: `max_norm` changes what it looks up.
    if np.isnan(logits(model, setup.evaluation.test)).any():
        raise InputError("the model diverged, and was not written; lower the learning rate")
    plan.code.check()
    hashes = sha256(content).hexdigest(), sha256(source).hexdigest() if source else None
    receipt = Receipt.issued(action, planned.spec, planned.claim, setup, *hashes, origin, call)
    record_model(plan, action, out, content, source)  # First, so that no model goes unrecorded.
    write_model(out, content)
    write_whole(receipt_path(out), receipt.model_dump_json(indent=1).encode())
    return receipt

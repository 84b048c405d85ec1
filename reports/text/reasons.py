"""The wording of every reason for a verdict. Findings hold only its cause and its figures."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import cast

from reports.findings import Cause, Interval, Reason
from reports.text import formats

_CHECK_RECIPE = (
    "Check that the audit file states its training rows and its recipe, with the same scaling of "
    "inputs and the same coding of labels."
)
_DISTANCES = (
    "The learner is deterministic, so distances decide. If the original lies 1 from the retrained "
    "model, this one lies {to_retrained:distance} from the retrained model and "
    "{to_original:distance} from the original; up to {tolerance:distance} counts as the same."
)
_REAL_IDS = (
    "A mistyped id removes nobody. Correct it, or drop it if that person was never in the data. "
    "For rows that are already erased, certify against a copy that still has them, or log each "
    "request in a ledger before erasing."
)
_AMONG = "among {runs:count} models that never saw them"
_USE_A_PROOF = (
    "A proof needs no trace: make the model with “unlearn --method retrain”, and certify that file "
    "with its receipt."
)
_REPLAY = (
    "Pin every seed of your training and state that code in the audit file, so that certify can "
    "replay it; or make the model with “unlearn --method retrain”, and certify that file."
)
_UNCLEARED = (
    "Retraining is a claim about every person, and these tests did not clear {uncleared:count} of "
    "{requested:count}."
)
_TESTABLE = (
    "One person’s own trace could have been found for {testable:count} of {requested:count}."
)
_MORE_RUNS = "Raise audit.runs, to {more:count} for a start."
_MORE_MODELS = "Ask for more models of each kind, {more:count} for a start."
_SMALL = (
    "A difference was detected (ε is at least {epsilon:lower}), but not yet one above the "
    "tolerance of {tolerance:setting}."
)
_NO_TRACE = (
    "Even before unlearning, the request leaves no trace above the tolerance that these tests can "
    "show, so finding none afterwards means little."
)
_REPEATS = (
    "Repeated models void the bound, and can make exact retraining look guilty. Ask for models "
    "that were each trained from their own seed."
)


@dataclass(frozen=True)
class _Wording:
    brief: str
    """A few words that many methods can share."""
    sentences: Mapping[str, str]
    """By the reason's detail. A field names a figure, and after the colon one of `_FORMATS`."""


def _wording(brief: str, plain: str = "", **details: str) -> _Wording:
    return _Wording(brief, {"": plain, **details})


_WORDINGS: dict[Cause, _Wording] = {
    "exceeds_tolerance": _wording(
        "ε is above the tolerance",
        "Attacks tell its models from the reference: ε is at least {epsilon:lower}, above the "
        "tolerance of {tolerance:setting}.",
        file=f"On the forgotten rows it stands out {_AMONG}, by more than the tolerance allows.",
        decoys="The model’s losses show which decoys it was trained on: ε is at least "
        "{epsilon:lower}, above the tolerance of {tolerance:setting}.",
    ),
    "exceeds_claim": _wording(
        "ε is above the method’s own claim",
        "At {confidence:percent} confidence ε is at least {epsilon:lower}, above the "
        "{claim:upper} that it claims.",
    ),
    "accuracy_loss": _wording(
        "it predicts too much worse than retraining",
        "It loses {value:points} points of accuracy on the retained classes beside retraining; "
        "{allowed:allowance} are allowed.",
        relative="Its error on test rows is {value:points} per cent above retraining’s; "
        "{allowed:allowance} are allowed.",
    ),
    "proof": _wording(
        "a proof keeps ε within the tolerance",
        "A proof gives ε {epsilon:proven}, and the tests do not refute it.",
        file="A receipt says that the method made this very file for this request. A proof keeps "
        "that method within the tolerance, and the tests do not refute it.",
    ),
    "nothing_detected": _wording(
        "these attacks detected no difference, which is no proof",
        "No attack told its models from the reference in {runs:count} runs, and the same attacks "
        "did catch the control. This does not bound ε: one of these attacks could still have an "
        "advantage of up to {advantage:upper}, and others were not tried.",
        file=f"On the forgotten rows it does not stand out {_AMONG}, and does among those that "
        "did.",
        people=f"No trace was found: on the forgotten rows it does not stand out {_AMONG}, and "
        f"does among those that did. {_TESTABLE}",
    ),
    "small_difference": _wording(
        "a difference was seen, not shown to exceed the tolerance",
        f"{_SMALL} {_MORE_RUNS}",
        sent=f"{_SMALL} {_MORE_MODELS}",
        decoys="A trace of the decoys was detected (ε is at least {epsilon:lower}), but not one "
        "above the tolerance of {tolerance:setting}. Plant more decoys before the next training "
        "run.",
    ),
    "too_few_runs": _wording(
        "too few runs",
        "Nothing was detected, but an attack’s advantage could still be {advantage:upper}, and "
        "the tolerance allows {allowed:lower}. About {more:count} more runs should settle it.",
        powerless="With {runs:count} models of a kind, no attack could show an ε above the "
        "tolerance, however much they remember. That takes at least {needed:count} of each kind, "
        "and a pass about 64. Ask for more.",
    ),
    "no_trace": _wording(
        "the tests did not fail the control either",
        f"{_NO_TRACE} {_MORE_RUNS} If that shows none either, use a method with a proof, such as "
        "retrain.",
        sent=f"{_NO_TRACE} {_MORE_MODELS} If they show none either, have the method tried on a "
        "larger request.",
        deterministic="The request changes none of the learner’s outputs that were read. "
        + _USE_A_PROOF,
        file="The request leaves too faint a trace in one model: most reference models could be "
        "models before unlearning, so this one’s place among them shows little. " + _USE_A_PROOF,
    ),
    "lapses": _wording(
        "some runs did not forget",
        "In {lapses:count} of {runs:count} runs the model answers on the forgotten rows as no "
        "reference model does: like one before unlearning, or far to the other side. Find what "
        "makes the method skip or overdo its work in those runs.",
    ),
    "diverged": _wording(
        "runs diverged",
        "Of {runs:count} runs, {models:count} of its models and {references:count} of the "
        "references diverged. Lower the learning rate.",
    ),
    "matches_retraining": _wording(
        "it gives retraining’s outputs, which is no proof",
        f"It answers as a retrained model does. {_DISTANCES}",
        people=f"No trace was found: it answers as a retrained model does. {_TESTABLE}",
    ),
    "matches_original": _wording(
        "it gives the original’s outputs",
        f"Nothing was forgotten: it answers as the model before unlearning. {_DISTANCES}",
    ),
    "matches_neither": _wording(
        "its outputs are neither retraining’s nor the original’s",
        f"It answers like neither a retrained model nor the original. {_DISTANCES} {_CHECK_RECIPE} "
        "If it does, retrain: for such a learner, only retraining’s own answers pass.",
    ),
    "stores_rows": _wording(
        "it still stores forgotten rows",
        "Its models still hold up to {rows:rows}, whole or as a word or category of their own.",
        file="The file still holds {rows:rows}, whole or as a word or category of their own.",
    ),
    "fitted_on_request": _wording(
        "its preprocessing was fitted on the forgotten rows",
        "A scaler or a like part of the model was fitted on the forgotten rows, and gives them "
        "away. Fit every step again on the retained rows.",
    ),
    "unjudged_content": _wording(
        "it holds more than the tested model",
        "Beside the tested model the file holds {parts:parts}, such as other weights, an "
        "optimiser’s state, tables, texts, an input for a requested person’s own category or the "
        "scores of a search that had the requested "
        "rows. No test speaks for them. Fit every step again, save the model alone, as its state "
        "dict or as the bare estimator, and certify that file.",
        method="Its models hold up to {parts:parts} that a retrained model does not, such as the "
        "old model or the scores of its search for settings. No test of their answers speaks for "
        "these. Have the method return the new model alone, with every step fitted again.",
    ),
    "undeclared_weights": _wording(
        "the learner starts from undeclared weights",
        "The learner does not draw {names} from its seed, so even retraining may start from a "
        "model that saw the forgotten rows. Start from fresh weights. If these never saw the "
        "requested people, name their file in learner.starts_from, or a fixed encoding in "
        "learner.fixed.",
        receipt="Its receipt says that it was made from undeclared weights, which may have seen "
        "the forgotten rows. Make it again from fresh weights, or declare them first.",
    ),
    "replay_equal": _wording(
        "it equals the replay",
        "Every value in the file is the same as in the replay, to the last bit. So the file comes "
        "from the remaining rows and the code alone.",
    ),
    "replay_near": _wording(
        "it is near the replay",
        "The file differs from the replay, but each person’s return would move the model at least "
        "{margin:count} times further.",
        hidden="The file differs a little from the replay, and the return of {people:people} "
        "would move the model too little to rule them out. Certify it on the machine that trained "
        "it, or let “unlearn --method retrain” make it.",
    ),
    "replay_put_back": _wording(
        "it equals a replay with requested people put back",
        everyone="The file equals a replay with the requested people put back.",
        earlier="The file equals a replay with the people of earlier requests put back, as after a "
        "backup is restored.",
        one_request="The file equals a replay with the people of one request put back.",
        one_person="The file equals a replay with one of the requested people put back.",
    ),
    "replay_differs": _wording(
        "it differs from the replay",
        "The file is not the model that the replay gives, and tests cannot judge it: the rows are "
        "erased, or it was made from another split than theirs. Mend the cause that is given "
        "below, or let “unlearn --method retrain” make the file here.",
    ),
    "replay_premise": _wording(
        "a premise of the replay does not hold",
        blocked="The code reached for a file, a folder or the network, which a replay is not "
        "given. Have it learn only from the rows that it is passed, and read no table on import. "
        "List its settings files in audit.depends and its weights in learner.starts_from, and "
        "have it create the folders that it writes to, under a relative path.",
        unconfined="The code could not be confined, so it may have another way to the people. That "
        "takes Linux, code that is named as “file.py:function”, and data that is held in memory. "
        "Or declare that it has none, with learner.self_contained = true.",
        outside="The code reads a file that is not declared, such as earlier rows or a cache, or "
        "it has the whole table in its modules. That may hold the people, and the tests cannot see "
        "it. Have it learn only from the rows that it is passed, read no table on import, list its "
        "settings files in audit.depends, and train again.",
        source="The training code can get the whole table from the function of data.source, even "
        "in the replay. Move that function and its rows to a file that the training code does not "
        "import, and have the code learn only from the rows that it is passed.",
        ignores_rows="The code gave the same model for other rows, so it does not learn from the "
        "rows that it is given. Have it train on its arguments.",
        own_columns="The model has an input for a category that only the requested people have, so "
        "the table’s columns may have been made with them. Encode categories inside the training "
        "code, or leave such columns out with data.ignore, and retrain.",
    ),
    "unknown_ids": _wording(
        "some ids were never seen in the data",
        "The data has never been seen to hold {people:people} of those named. " + _REAL_IDS,
        equal="The file equals the replay, which shows only that it was made from this table. The "
        "data has never been seen to hold {people:people} of those named. " + _REAL_IDS,
    ),
    "edited_receipt": _wording(
        "its receipt was edited",
        "Its receipt was changed after it was written. Restore the receipt, or remove it to have "
        "the file judged by the tests alone.",
    ),
    "other_recipe": _wording(
        "it may not come from the stated recipe",
        "On held-out rows, which the request does not touch, it answers unlike both the reference "
        "and the original models, so “remembers” cannot be told from “made in another way”. "
        + _CHECK_RECIPE,
        receipt="On held-out rows it answers unlike every reference and original model, although "
        "a receipt says that it was made as they were. Chance does that to one honest model in "
        "{odds:count}. Unlearn again, and certify the new file.",
    ),
    "method_failed": _wording(
        "the method that made it failed",
        "Its stated method failed when it was tried on other models: {causes}.",
    ),
    "stands_out": _wording(
        "it stands out among the reference models",
        f"On the forgotten rows it stands out {_AMONG}, though not so far that chance is ruled "
        "out. Make the model again from another seed, and certify that.",
        people="On the rows of {people:people} it answers unlike the models that never saw them, "
        "though that may have another cause than their own data. Check that its training rows and "
        "recipe are as stated, make the model again from another seed, and certify that.",
        budget=f"On the forgotten rows it stands far out {_AMONG}, but so few cannot show that "
        "the tolerance is exceeded. Raise audit.runs to at least {needed:count}.",
    ),
    "like_original": _wording(
        "it cannot be told from the models before unlearning",
        "It could be one of the models before unlearning. Check that it is the file that "
        f"unlearning wrote. If it is, no test will settle this. {_USE_A_PROOF}",
        position="Once its scores are put on the scale of the audit’s own models, it lies nearer "
        "to those before unlearning than to the references: at {position:distance}, where they "
        "lie at 1 and 0. Check that it is the file that unlearning wrote. If it is, make the model "
        "again from another seed, and certify that.",
    ),
    "remembers_people": _wording(
        "it remembers requested people",
        "It answers as a model does that was trained on {people:people} of the request. The "
        "operator’s private table says who.",
    ),
    "not_cleared": _wording(
        "not every person was cleared",
        f"{_UNCLEARED} {_REPLAY}",
        unknown=f"{_UNCLEARED} The data has never had the id of {{unknown:count}} of them: correct "
        f"it in the request. {_REPLAY}",
    ),
    "no_control": _wording(
        "no control was sent",
        "Nothing was detected, but nothing shows that these tests could have found the data. Ask "
        "for the outputs from before unlearning, and give them as --original.",
    ),
    "not_independent": _wording(
        "the models are not known to come from separate training runs",
        "Every run gave the same model, so they are not separate trials. Remove any seed that its "
        "code pins.",
        undeclared="The sender has not declared that every model comes from its own training run "
        "and seed. Without that the bound is void, and can make exact retraining look guilty. "
        "Obtain the declaration, then audit again with --independent-runs.",
        repeated="Only {different:count} of the {models:count} models in {names} have different "
        f"outputs. {_REPEATS}",
        constant="All unlearned models give the same outputs, and so do all retrained ones. "
        + _REPEATS,
        shared=f"{{names}} hold the very same model. {_REPEATS}",
    ),
    "decoys_only": _wording(
        "decoys can fail a method, and never pass one",
        "No trace of the decoys was detected. One run can fail a method and never pass one: that "
        "takes a comparison with retrained models, or a proof.",
    ),
}

_FORMATS: dict[str, Callable[[float], str]] = {
    "lower": formats.lower,
    "upper": formats.upper,
    "chance": formats.chance,
    "setting": formats.setting,
    "percent": formats.setting_percent,
    "count": lambda value: f"{value:,.0f}",
    "distance": lambda value: formats.estimate(value, 3),
    "allowance": lambda value: formats.estimate(100 * value, 1),
    "proven": lambda value: f"≤ {formats.upper(value)}" if value else "= 0",
    "rows": lambda value: formats.counted(int(value), "forgotten row"),
    "people": lambda value: formats.counted(int(value), "person", "people"),
    "parts": lambda value: formats.counted(int(value), "further part"),
}
_MOST_NAMES = 3
_WITHOUT_EPSILON = {
    "exceeds_tolerance": "they could be told from models that never saw the data",
    "exceeds_claim": "they did not meet its own claim",
}


@dataclass(frozen=True)
class _Figure:
    name: str
    figures: Mapping[str, float]

    def __format__(self, style: str) -> str:
        if style == "points":
            span = Interval(**{end: self.figures[end] for end in Interval.model_fields})
            return formats.interval(span, as_percent=True)
        return _FORMATS[style](self.figures[self.name])


def brief(cause: Cause) -> str:
    return _WORDINGS[cause].brief


def worded(reason: Reason) -> str:
    if reason.as_issued is not None:
        return reason.as_issued
    fields: dict[str, object] = {name: _Figure(name, reason.figures) for name in reason.figures}
    if reason.cause == "method_failed":
        fields["causes"] = "; ".join(
            _WITHOUT_EPSILON.get(name) or brief(cast(Cause, name)) for name in reason.names
        )
    elif names := [formats.quoted(name) for name in reason.names]:
        more = [f"{len(names) - _MOST_NAMES:,} more"] if len(names) > _MOST_NAMES else []
        fields["names"] = formats.listed(names[:_MOST_NAMES] + more)
    return _WORDINGS[reason.cause].sentences[reason.detail].format_map(fields)

"""What a notice tells one person. Only the result `cleared` reassures."""

from dataclasses import dataclass
from typing import Literal

from reports.findings import Basis, JudgedFile, ReplayCertificate

Told = Literal["cleared", "remembered", "undecided", "untestable", "not_stated"]
"""The last is for a notice that does not know which of the people it is for."""


@dataclass(frozen=True)
class Statement:
    headline: str
    meaning: str

    def of_the_request(self) -> "Statement":
        """For someone who may have other records, which the request did not name."""
        texts = self.headline, self.meaning
        return Statement(*(each.replace("your data", "the data in the request") for each in texts))


CHECKED: dict[Basis, str] = {
    "replay": "The model was trained once more, without the data to be forgotten, and the result "
    "was compared with the model’s file.",
    "receipt": "The record of how the model’s file was made was checked, and the file was compared "
    "with models trained with and without the data to be forgotten.",
    "tests": "The model’s file was compared with models trained with and without the data to be "
    "forgotten.",
}

_CLEARED: dict[Basis, Statement] = {
    "replay": Statement(
        "This model was made without your data.",
        "Training without your data gives this very model. That holds provided that none of the "
        "remaining data, and no setting, was itself computed from your data, which the check "
        "cannot see.",
    ),
    "receipt": Statement(
        "This model was made by a method that provably limits what it can reveal of your data.",
        "Under stated assumptions, models made in this way differ from those that never saw your "
        "data by no more than a chosen limit. That this model was made in this way rests on a "
        "record that its makers keep, and the tests found nothing against it.",
    ),
    "tests": Statement(
        "The tests could have found your data in this model, and did not.",
        "On your data, the model answers like models that never saw it, and unlike those that did. "
        "This is evidence and not a proof: other tests might still find a trace.",
    ),
}
_EXACT = Statement(
    "According to its record, this model is as if it had never seen your data.",
    "The method on record provably gives the same kind of model as training without your data. "
    "That this model was made in this way rests on a record that its makers keep, and the tests "
    "found nothing against it.",
)
_CLOSE_TO_REPLAY = Statement(
    "The check could have found your data in this model, and did not.",
    "The model is far closer to one trained without your data than it would be with your data. "
    "This is evidence and not a proof.",
)
_WITH_OTHERS = Statement(
    "This model was made without your data, but it failed the check.",
    "Training without your data gives this very model, if other data that was to be forgotten is "
    "left in. That holds provided that none of the data used, and no setting, was itself computed "
    "from your data, which the check cannot see.",
)
_UNCONFIRMED = "It could not be confirmed that this model has forgotten your data."
_NOT_CLEARED: dict[Told, Statement] = {
    "remembered": Statement(
        "This model still shows a trace of your data.",
        "The model behaves as one that was trained on your data.",
    ),
    "undecided": Statement(
        _UNCONFIRMED,
        "The evidence shows neither that your data is forgotten nor that it is remembered.",
    ),
    "untestable": Statement(
        _UNCONFIRMED,
        "This check could not have found your data even if the model still held it. It says "
        "nothing about you, either way.",
    ),
    "not_stated": Statement(
        _UNCONFIRMED,
        "The check did not confirm this for all of the data to be forgotten, and this notice does "
        "not give your own result.",
    ),
}


def statement(certificate: JudgedFile, told: Told) -> Statement:
    if told != "cleared":
        return _NOT_CLEARED[told]
    if isinstance(certificate, ReplayCertificate):
        unequal = {"near": _CLOSE_TO_REPLAY, "put_back": _WITH_OTHERS}
        return unequal.get(certificate.replay.outcome, _CLEARED["replay"])
    if any(
        each.cause == "proof" and each.figures.get("epsilon") == 0 for each in certificate.reasons
    ):
        return _EXACT
    return _CLEARED[certificate.basis]

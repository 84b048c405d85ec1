"""A receipt says which method made a model file, from what, and under which conditions.

The hash key authenticates it, and keys every hash in it that could name a person.
"""

from datetime import UTC, datetime
from hmac import compare_digest
from pathlib import Path
from typing import Literal

from pydantic import Field, JsonValue, ValidationError

from audit.common.errors import InputError
from audit.common.files import read_text
from audit.common.hashing import digest
from audit.jobs.context import Setup
from audit.jobs.method_spec import MethodSpec
from audit.model_files.folders import with_its_name
from audit.storage.keyed_hash import key_path, keyed
from reports.findings import Call, Claim, Part, ReceiptStatus

Action = Literal["train", "unlearn"]


class Receipt(Part):
    format_version: Literal[1, 2] = 2
    action: Action
    created: datetime
    method: str
    settings: dict[str, JsonValue]
    method_sha256: str
    subject_sha256: str
    """Of the data, its split, the request and the learner."""
    key_sha256: str
    """Tells its key from another."""
    training_sha256: str
    """Of the data, and of which rows are for training and for validation. Format 1 has no key."""
    input_sha256: str | None
    """Of the model that was unlearned, where the method reads one."""
    model_sha256: str
    claim: Claim | None
    """With the preconditions that were checked, and the assumptions that cannot be."""
    rests_on_format_1: bool = False
    """Whether only such a receipt vouched for the training that the proof needs."""
    undeclared_weights: list[str] = Field(default_factory=list)
    """What the learner started from when it made this model, whatever it does today."""
    call: Call | None = None
    """How plain training or `retrain` was run, for a replay. No other method's seed is kept."""
    hmac_sha256: str | None = None
    """Of all other fields. Format 1 has none."""

    @classmethod
    def issued(
        cls,
        action: Action,
        spec: MethodSpec,
        claim: Claim | None,
        setup: Setup,
        model_sha256: str,
        input_sha256: str | None,
        origin: "Receipt | None",
        call: Call | None = None,
    ) -> "Receipt":
        """`origin` is the receipt of the training, where the proof rests on that."""
        undeclared = [*setup.undeclared_weights, *(origin.undeclared_weights if origin else ())]
        receipt = cls(
            action=action,
            created=datetime.now(UTC).replace(microsecond=0),
            method=spec.name,
            settings=spec.settings,
            method_sha256=spec.sha256,
            subject_sha256=subject_sha256(setup),
            key_sha256=key_sha256(),
            training_sha256=keyed(_training_sha256(setup)),
            input_sha256=input_sha256,
            model_sha256=model_sha256,
            claim=claim if action == "unlearn" and not undeclared else None,
            undeclared_weights=undeclared,
            call=call,
            rests_on_format_1=origin is not None and origin.format_version == 1,
        )
        return receipt.model_copy(update={"hmac_sha256": receipt._hmac()})

    @property
    def was_edited(self) -> bool:
        if self.format_version == 1:
            return self.hmac_sha256 is not None
        return not compare_digest((self.hmac_sha256 or "").encode(), self._hmac().encode())

    def is_of(self, model_sha256: str, setup: Setup) -> bool:
        """Whether it says that the model was made with these very rows."""
        rows = _training_sha256(setup)
        expected = model_sha256, rows if self.format_version == 1 else keyed(rows)
        return (self.model_sha256, self.training_sha256) == expected

    def shows_training(self, model_sha256: str, setup: Setup) -> bool:
        return self.action == "train" and self.is_of(model_sha256, setup) and not self.was_edited

    def status(self, model_sha256: str, method_sha256: str, setup: Setup) -> ReceiptStatus:
        """Whether that method made that model for this request."""
        if self.was_edited:
            return "edited"
        if (self.action, self.model_sha256) != ("unlearn", model_sha256):
            return "differs"
        if self.undeclared_weights:
            return "undeclared_weights"
        if self.format_version == 1 or self.rests_on_format_1:
            return "unauthenticated"
        stated = self.method_sha256, self.subject_sha256
        return "matches" if stated == (method_sha256, subject_sha256(setup)) else "differs"

    def _hmac(self) -> str:
        fields = self.model_dump(mode="json", exclude={"hmac_sha256"}, exclude_defaults=True)
        return keyed(digest("receipt", fields))


def subject_sha256(setup: Setup) -> str:
    return keyed(digest(setup.encoded_sha256, vars(setup.split), setup.learner.model_dump()))


def key_sha256() -> str:
    return keyed("receipt")


def _training_sha256(setup: Setup) -> str:
    return digest(setup.encoded_sha256, setup.split.train, setup.split.validation)


def receipt_path(model: Path) -> Path:
    model = with_its_name(model)
    return model.parent / f"{model.name}.receipt.json"


def read_receipt(model: Path) -> Receipt | None:
    path = receipt_path(model)
    if not path.exists():
        return None
    try:
        receipt = Receipt.model_validate_json(read_text(path))
    except ValidationError as error:
        raise InputError(f"{path} is no receipt, or is damaged; restore or remove it") from error
    if receipt.format_version > 1 and receipt.key_sha256 != key_sha256():
        raise InputError(
            f"{path} was made with another key than {key_path()}; set UNLEARN_AUDIT_HASH_KEY to "
            "that one, or move the receipt away to go on without it"
        )
    return receipt

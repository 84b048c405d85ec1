"""Repeating a certificate's replay, for whoever has the data and the code."""

from pathlib import Path

from audit.config.audit_file import Source
from audit.designs.replay import replay
from audit.engine.replay_findings import request_sha256
from audit.engine.session import open_plan
from audit.model_files.folders import read_model
from audit.model_files.receipts import key_sha256
from audit.planning.ledger_state import Work
from audit.publishing.checks import Check, compared, differences
from audit.verdicts.replay import obstacles
from reports.findings import Reason, Replay, ReplayFindings

_PART = "Replay"


def repeated(findings: ReplayFindings, model: Path, settings: Source) -> Check:
    """It needs no receipt: the certificate says how the training was called."""
    judged = findings.certificate
    plan = open_plan(settings, "retrain", work=Work("certify", model, judged.ledger_head))
    has_key = judged.key_sha256 == key_sha256()
    if has_key and judged.request_sha256 != request_sha256(plan):
        return Check("mismatch", _PART, "The certificate is for other people than this request.")
    stated, call = judged.replay, judged.replay.call
    if plan.setup.device == "cpu":
        call = call.model_copy(update={"device": "cpu"})
    again = replay(plan, model, read_model(model), [call]).replay
    if doubts := [*obstacles(again, plan.starting_weights.undeclared)]:
        if judged.verdict in ("proven", "passed") and again.confinement != "none":
            return Check("mismatch", _PART, _said("Here a premise does not hold.", doubts))
        return Check("not established", _PART, _said("Here it can show nothing.", doubts))
    if stated.outcome != "equal" and not any(len(person.rows) for person in plan.requested):
        return Check("not established", _PART, "Its verdict needed rows that this table lacks.")
    if (stated.outcome, again.outcome) == ("equal", "near"):
        text = "Here the file is the replay only up to rounding; use a machine like the operator's."
        return Check("not established", _PART, text)
    own = _figures(again) | {"people": len(plan.requested)}
    recorded = _figures(stated) | {"people": judged.people.requested}
    found = list(differences(recorded, own, "", "this replay gives"))
    if not found and again.unknown_ids > (stated.unknown_ids if has_key else 0):
        text = (
            "The outcome is the same, but this table lacks some of the requested ids, so it cannot "
            "show that they were real, or are the certificate’s. Use a copy that has them."
        )
        return Check("not established", _PART, text)
    text = f"Run again with your table, request and code, its outcome is the same: {again.outcome}."
    return compared(_PART, found, text)


def _figures(found: Replay) -> dict[str, object]:
    return found.model_dump(include={"outcome", "put_back", "train_rows", "declared_files"})


def _said(opening: str, reasons: list[Reason]) -> str:
    return " ".join([opening, *(each.text for each in reasons)])

"""The log of attempts. It holds nothing of any record, and outlives a purge."""

from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import TypeVar
from uuid import uuid4

from pydantic import ValidationError

from audit.common.errors import InputError
from audit.common.files import read_text
from audit.storage.files import place
from audit.storage.private_cache import write_private
from reports.findings import Attempt, AttemptLog, Criteria, Findings, Part, ReplayFindings

_LOG = "attempts"

F = TypeVar("F", Findings, ReplayFindings)


class Entry(Part):
    request_sha256: str
    attempt: Attempt


@dataclass(frozen=True)
class Begun:
    path: Path
    entry: Entry
    history: AttemptLog

    def finish(self, findings: F) -> F:
        """Log the verdicts, and give the findings their history."""
        outcome = {
            "verdicts": {method.name: method.verdict for method in findings.methods},
            "file_verdict": findings.certificate and findings.certificate.verdict,
            "file_sha256": findings.certificate and findings.certificate.model_sha256,
        }
        attempt = self.entry.attempt.model_copy(update=outcome)
        _log(self.path, self.entry.model_copy(update={"attempt": attempt}))
        provenance = findings.provenance.model_copy(update={"history": self.history})
        return findings.model_copy(update={"provenance": provenance})


def begin(data_sha256: str, request_sha256: str, plan_sha256: str, criteria: Criteria) -> Begun:
    """Log a plan before its first run. All three hashes are keyed."""
    entries, now = logged(data_sha256), datetime.now(UTC)
    earlier = [entry.attempt for entry in entries if entry.request_sha256 == request_sha256]
    chosen = criteria.model_dump(include={"epsilon", "runs", "seed"})
    attempt = Attempt(started=now, plan_sha256=plan_sha256, **chosen)
    entry = Entry(request_sha256=request_sha256, attempt=attempt)
    path = place(_LOG) / data_sha256 / f"{uuid4().hex}.json"
    _log(path, entry)
    history = AttemptLog(logged=now, earlier=earlier, other_requests=len(entries) - len(earlier))
    return Begun(path, entry, history)


def logged(data_sha256: str) -> list[Entry]:
    entries = map(_read, (place(_LOG) / data_sha256).glob("*.json"))
    return sorted(entries, key=lambda entry: entry.attempt.started)


def logged_plans() -> set[str]:
    """Of all data. A damaged entry is passed over."""
    plans = set()
    for path in place(_LOG).glob("*/*.json"):
        with suppress(InputError):
            plans.add(_read(path).attempt.plan_sha256)
    return plans


def _read(path: Path) -> Entry:
    try:
        return Entry.model_validate_json(read_text(path))
    except ValidationError as error:
        raise InputError(f"the log of attempts is damaged at {path}; restore that file") from error


def _log(path: Path, entry: Entry) -> None:
    try:
        write_private(path, entry.model_dump_json(indent=1).encode())
    except OSError as error:
        raise InputError(f"cannot log the attempt in {path.parent}: {error.strerror}") from error

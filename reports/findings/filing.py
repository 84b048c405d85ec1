"""What is filed with the findings: the audit's history, and facts that nobody measured."""

from datetime import date, datetime
from typing import Annotated, Literal

from pydantic import StringConstraints

from reports.findings.terms import Part, Verdict

Words = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=200)]


class Attempt(Part):
    """One start of an audit, logged before its first run."""

    started: datetime
    plan_sha256: str
    epsilon: float
    runs: int
    seed: int
    verdicts: dict[str, Verdict] | None = None
    """By method; null if the attempt did not finish."""
    file_verdict: Verdict | None = None
    """On the model file, where one was judged."""
    file_sha256: str | None = None


class AttemptLog(Part):
    """From the log in one cache. Attempts made elsewhere, or struck from it, are not seen."""

    logged: datetime
    """When this audit's plan was logged, by the clock of its own machine."""
    earlier: list[Attempt]
    """On the same data, for the same classes or rows."""
    other_requests: int
    """Further attempts on the same data, for other classes or rows."""


class RequestFacts(Part):
    """One request, as the ledger has it."""

    reference: Words
    received: date
    due: date
    people: int


class Predecessor(Part):
    created: datetime
    findings_sha256: str


class Declaration(Part):
    """The word of whoever rendered the report, stored as `declared.json`."""

    format_version: Literal[1] = 1
    controller: Words | None = None
    commissioned_by: Words | None = None
    tested_by: Words | None = None
    reference: Words | None = None
    received: date | None = None
    unlearned: date | None = None
    predecessor: Predecessor | None = None

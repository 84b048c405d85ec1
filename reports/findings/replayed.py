"""The findings on a file that a replay decides."""

from typing import Literal

from pydantic import Field

from reports.findings.conditions import (
    Criteria,
    DataSummary,
    LearnerSummary,
    Provenance,
    RequestSummary,
    StartingWeights,
)
from reports.findings.judged_file import JudgedFile, People
from reports.findings.method import MethodFindings
from reports.findings.replay import Replay
from reports.findings.terms import Record


class ReplayCertificate(JudgedFile):
    basis: Literal["replay"] = "replay"
    people: People
    replay: Replay
    request_sha256: str
    """Of the requested people. Keyed, so that it cannot be used to test a guess at them."""
    key_sha256: str
    """Tells that key from another."""


class ReplayFindings(Record):
    kind: Literal["replay"] = "replay"
    criteria: Criteria
    """Of the tests that would have followed. A replay uses only the seed."""
    data: DataSummary
    request: RequestSummary
    learner: LearnerSummary
    methods: list[MethodFindings] = Field(default_factory=list, max_length=0)
    """A replay audits no method."""
    certificate: ReplayCertificate
    provenance: Provenance

    @property
    def starting_weights(self) -> StartingWeights | None:
        return self.learner.starting_weights

"""What was tested, under which criteria, and where."""

from datetime import datetime
from typing import Literal

from pydantic import Field, JsonValue

from reports.findings.filing import AttemptLog
from reports.findings.ledger import LedgerFacts
from reports.findings.terms import (
    Part,
    ThreatModel,
)


class CoinCriteria(Part):
    runs: int
    shadows: int
    """Further runs, from which the attack only learns."""
    decoys: int | None = None
    """The size of a pool of mislabelled decoys; null where the pool is the request."""


class Criteria(Part):
    """What a method must meet, fixed before the first run."""

    epsilon: float
    """The tolerance."""
    delta: float
    confidence: float
    max_accuracy_loss: float
    max_error_increase: float | None = None
    """In its place where the task's gate is relative: a share of retraining's error."""
    runs: int
    """The budget: the most unlearned models per method, and as many retrained ones."""
    stop_early: bool
    threat_model: ThreatModel
    seed: int
    coins: CoinCriteria | None = None

    @property
    def allowed_loss(self) -> float:
        """The limit on `utility_loss`."""
        relative = self.max_error_increase
        return self.max_accuracy_loss if relative is None else relative


class DataSummary(Part):
    name: str
    sha256: str
    """Keyed, so that it cannot be used to test a guess at a row."""
    classes: int | None
    """Null where the targets are no classes."""
    train_rows: int
    test_rows: int
    guess: float | None = None
    """The task's gate for answers that ignore the input. Null under procedure 1."""


class RequestSummary(Part):
    kind: Literal["records", "classes", "clients"]
    rows: int
    """Training rows to forget."""
    people: int | None
    """People whom those rows belong to; null where the data has no id column."""
    names: list[str]
    """The forgotten classes. Empty for other requests, whose names would identify someone."""
    not_found: int = 0
    """Requested ids that the data does not have."""
    only_held_out: int = 0
    """Requested people, or rows, that are only in the test set, so that no model learnt them."""
    copies: int = 0
    """Retained rows whose features and label equal those of a forgotten row."""
    deleted_earlier: int = 0
    """Rows of earlier requests, which no model of this audit was trained on."""
    deleted_not_found: int = 0
    """Ids of earlier requests that the data does not have."""


class StartingWeights(Part):
    """Weights that the learner does not draw from its seed."""

    files: dict[str, str] = Field(default_factory=dict)
    """The SHA-256 of each file that is declared never to have seen the requested people."""
    fixed: list[str] = Field(default_factory=list)
    """Parameters that are declared to be fixed encodings, learnt from no data."""
    undeclared: list[str] = Field(default_factory=list)
    """What no declaration explains. Nothing is then proven, and nothing passes."""


class LearnerSummary(Part):
    network: str
    """One of ours, or the name of the user's own."""
    parameters: int | None = None
    """Null for a model that is no network."""
    federated: bool
    settings: dict[str, JsonValue]
    starting_weights: StartingWeights | None = None
    """Null under procedure 1, which did not look for any."""


class Provenance(Part):
    created: datetime
    plan_sha256: str
    """Covers everything that decides the result. Keyed where the audit trained models."""
    code_sha256: str
    outputs_sha256: str
    """Binds the findings to the private per-record outputs in the cache."""
    versions: dict[str, str]
    device: str
    precision: str
    procedure: int = 1
    """The version of the rules that lead from the evidence to bounds and verdicts."""
    history: AttemptLog | None = None
    """Null where no log of attempts is kept."""
    ledger: LedgerFacts | None = None
    """Of a certificate that was issued under a ledger."""

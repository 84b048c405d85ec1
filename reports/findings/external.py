"""The findings of audits that train nothing: of outputs alone, and of decoys."""

from datetime import datetime
from typing import Literal

from reports.findings.assessment import (
    Assessment,
)
from reports.findings.conditions import (
    Criteria,
    Provenance,
)
from reports.findings.method import CoinEvidence
from reports.findings.terms import (
    Part,
    Reason,
    Record,
)

ScoreKind = Literal["logits", "probabilities", "losses", "labels", "scores"]


class SentAccuracy(Part):
    """Mean accuracy over models; null where the outputs cannot give it."""

    forget: float | None = None
    retain: float | None = None
    test: float | None = None


class SentFile(Part):
    role: str
    name: str
    sha256: str
    models: int


class Submission(Part):
    """What an outside auditor was sent. Nothing in it shows which models made the outputs."""

    kind: ScoreKind
    files: list[SentFile]
    records: dict[str, int]
    """How many are to be forgotten, retained and held out, by the sender's word."""
    joined_by_id: bool
    """If not, records were matched by their position."""
    declared_independent: bool
    """The sender's word that every model comes from its own training run."""


class SentMethod(Assessment):
    accuracy: SentAccuracy


class _OfNoFile(Record):
    @property
    def certificate(self) -> None:
        """No model file was judged."""

    @property
    def starting_weights(self) -> None:
        """No learner was seen."""


class ScoreFindings(_OfNoFile):
    """An audit of outputs alone."""

    kind: Literal["scores"] = "scores"
    criteria: Criteria
    submission: Submission
    retrained_accuracy: SentAccuracy
    methods: list[SentMethod]
    """The last is the one under test. Before it stands the control, `none`, if it was sent."""
    provenance: Provenance


class Band(Part):
    """Decoys with neighbouring losses."""

    decoys: int
    trained_on: int


class DecoyMethod(Part):
    """The coin audit of one model. Its ε is the method's, for the worst request from the pool."""

    name: str
    verdict: Literal["failed", "inconclusive"]
    reasons: list[Reason]
    epsilon_lower: float
    epsilon_ceiling: float
    epsilon_proven: None = None
    runs: Literal[1] = 1
    accuracy: SentAccuracy = SentAccuracy()
    bands: list[Band]
    """From the lowest losses to the highest."""
    evidence: CoinEvidence

    @property
    def stopped_early(self) -> bool:
        return False


class SealSummary(Part):
    sha256: str
    created: datetime
    """By the clock of the machine that planted the decoys."""
    confirmed: bool
    """Whether the audit was given the seal's hash from a record kept apart from the seal."""
    pool: int
    trained_on: int


class DecoyFindings(_OfNoFile):
    """An audit of one training run, by decoys that were planted before it."""

    kind: Literal["decoys"] = "decoys"
    criteria: Criteria
    seal: SealSummary
    files: list[SentFile]
    methods: list[DecoyMethod]
    """The last is the one under test. Before it stands the control, `none`, if it was sent."""
    provenance: Provenance

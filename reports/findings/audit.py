"""The findings of an audit that trained its own models, and perhaps judged one file."""

from typing import Literal, Self

from pydantic import Field, NonNegativeInt, model_validator

from reports.findings.assessment import Match
from reports.findings.conditions import (
    Criteria,
    DataSummary,
    LearnerSummary,
    Provenance,
    RequestSummary,
    StartingWeights,
)
from reports.findings.judged_file import JudgedFile
from reports.findings.method import Baseline, MethodFindings
from reports.findings.replay import Replay
from reports.findings.terms import Part, Record
from reports.findings.utility import Gated, TaskSummary


class Position(Part):
    """Where a model lies on the forgotten records once its scores are put on a common scale, which
    the held-out records set: 0 is the references and 1 the originals."""

    value: float
    error: float
    """The references' deviation, widened as far as the model is unusual on held-out records."""
    reference_values: list[float]
    weight: float
    """From other runs: in the rank among the references, a position counts as so large a score."""


class Ranks(Part):
    """One model among the audit's own. Each p-value is a rank, and holds on its own."""

    score: float
    """Of one statistic of the forgotten records, fitted on other runs; higher is more like the
    originals."""
    reference_scores: list[float]
    original_scores: list[float]
    centre: float
    """Of the references, from other runs. Standing out is measured from it."""
    among_references: float
    """Small: it stands out among the references, by its score to either side or by its position."""
    among_originals: float
    """Small: the model stands out among the originals, towards the references."""
    recipe: float
    """On held-out records that the request does not touch. Small: the model is unlike both the
    references and the originals, so it may not come from the stated recipe."""
    position: Position | None = None
    """Null where the request leaves no trace to scale by, and under procedure 1."""
    epsilon_lower: float
    epsilon_ceiling: float


PersonOutcome = Literal[
    "present", "stands_out", "unclear", "absent", "unseen", "no_rows", "unknown"
]
"""What the test of one person shows, before the file is judged as a whole: the trace that they
leave; an answer beyond the references' that may have another cause; neither side; no trace where
one would have shown. Or it could not see them, they have no forgotten row, or the id is unknown."""

ReceiptStatus = Literal[
    "matches",
    "differs",
    "absent",
    "edited",
    "unauthenticated",
    "undeclared_weights",
    "not_replayed",
    "needs_replay",
]


class Certificate(JudgedFile, Gated):
    """The judgement of one model file. The audit of its method is the last of `methods`."""

    receipt: ReceiptStatus
    """Whether a receipt that the hash key authenticates says that this method made this file for
    this request. One of format 1, or one that rests on such a one, is unauthenticated."""
    replay: Replay | None = None
    """The replay that did not give this file, where one came first."""
    ranks: Ranks | None
    match: Match | None
    """In place of `ranks`, for a deterministic learner."""
    outcomes: dict[PersonOutcome, NonNegativeInt] | None = None
    """How many people had each. `people` follows from it. Null under procedure 1."""
    stored_rows: int
    """Forgotten rows that are still in the file, whole or as a category that only they have."""
    fitted_on_request: bool | None = None
    """Whether a scaler or the like in the file was fitted on them. Null under procedure 1."""
    unjudged: int | None = None
    """Tensors, tables and texts in the file that are no part of the tested model. Likewise."""
    reaches_outside: bool = False
    """Whether the learner's code was seen to depend on more than its rows and declared files."""


class Slice(Part):
    """The mean of the task's `by_record` on one class, or one value of the group column."""

    kind: Literal["class", "group"]
    name: str
    rows: int
    original: float
    retrained: float
    methods: list[float]
    """In the order of the findings' methods."""


class Findings(Record):
    kind: Literal["audit"] = "audit"
    criteria: Criteria
    task: TaskSummary
    data: DataSummary
    request: RequestSummary
    learner: LearnerSummary
    original: Baseline
    """The models before unlearning."""
    retrained: Baseline
    """The models trained without the forgotten rows."""
    methods: list[MethodFindings]
    """The first is always the control, `none`."""
    breakdown: list[Slice] = Field(default_factory=list)
    """Classes and groups with at least ten people in the test set."""
    certificate: Certificate | None = None
    provenance: Provenance

    @property
    def starting_weights(self) -> StartingWeights | None:
        return self.learner.starting_weights

    @model_validator(mode="after")
    def _measured_as_the_task_says(self) -> Self:
        names = {metric.name for metric in self.task.metrics}
        for part in (self.original, self.retrained, *self.methods, self.certificate):
            if part and part.utility.keys() != names:
                raise ValueError(f"utility has {sorted(part.utility)}; the task, {sorted(names)}")
        if self.task.gate_is_relative != (self.criteria.max_error_increase is not None):
            raise ValueError("max_error_increase must be set exactly where the gate is relative")
        return self

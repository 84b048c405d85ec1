"""The evidence: each attack's statistic for each run, and nothing about any one record.

Every bound for the request, and every verdict, is a function of it and of the criteria.
"""

from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray
from pydantic import Field, PositiveFloat, model_validator

from reports.findings import Claim, Match, Part, Reason, Reference
from reports.findings.migration import migrated_evidence

StoredScores = dict[str, list[tuple[float, float]]]
"""By attack and pair: the log-odds of "unlearned", for the unlearned model and its reference."""


class Traces(Part):
    """How much of the originals' trace each model shows: 0 is the references, 1 the originals."""

    unlearned: list[float]
    references: list[float]
    unchanged: list[bool]
    """Which unlearned models give exactly the outputs of an original one."""


class UtilityEvidence(Part):
    """The metric that gates the verdict, for each run."""

    method: list[float]
    retraining: list[float]
    higher_is_better: bool
    is_relative: bool


class MethodEvidence(Part):
    name: str
    reference: Reference
    claim: Claim | None
    match: Match | None = None
    sent: bool = False
    """Whether someone else trained the models."""
    caveats: list[Reason] = Field(default_factory=list)
    """Why the runs cannot be taken as independent, so that their scores decide nothing."""
    undeclared_weights: list[str] = Field(default_factory=list)
    priors: dict[str, PositiveFloat]
    """With which the attacks were merged."""
    traces: Traces | None = None
    """Null without a control, with too few runs, and under procedure 1."""
    against_reference: StoredScores
    against_retraining: StoredScores | None = None
    """Null where that is the reference."""
    against_real_request: StoredScores | None = None
    """The references are retrained models that were given the real request. Null if not run."""
    utility: UtilityEvidence | None = None
    """Null where someone else trained the models."""
    diverged_runs: int = 0
    diverged_references: int = 0
    stored_rows: int = 0
    """The most forgotten rows that one of its models still holds."""
    fitted_on_request: bool = False
    unjudged: int = 0
    """The most parts that one of its models holds beyond what a model of the learner does."""


class Evidence(Part):
    format_version: Literal[2] = 2
    plan_sha256: str
    methods: list[MethodEvidence]

    @model_validator(mode="before")
    @classmethod
    def _of_any_format(cls, stored: Any) -> Any:
        return migrated_evidence(stored)


def arrays(scores: StoredScores) -> dict[str, NDArray[np.float64]]:
    return {name: np.array(odds) for name, odds in scores.items()}

"""The terms that every kind of findings uses."""

from collections.abc import Iterator
from importlib import import_module
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field, model_validator

from reports.findings.migration import migrated_findings

Verdict = Literal["failed", "proven", "passed", "inconclusive"]

CONTROL = "none"
"""The method that does no unlearning."""

Reference = Literal["empty_request", "retraining"]
"""Retrained models passed through the method with an empty request, or left as they are."""

ThreatModel = Literal["outputs", "weights"]
"""The attacker may query the model, or holds its weights too."""

Family = Literal["membership", "distribution", "weights", "recovery"]

Cause = Literal[
    "exceeds_tolerance",
    "exceeds_claim",
    "accuracy_loss",
    "proof",
    "nothing_detected",
    "small_difference",
    "too_few_runs",
    "no_trace",
    "diverged",
    "matches_retraining",
    "matches_original",
    "matches_neither",
    "stores_rows",
    "other_recipe",
    "method_failed",
    "stands_out",
    "like_original",
    "no_control",
    "not_independent",
    "decoys_only",
    "lapses",
    "undeclared_weights",
    "fitted_on_request",
    "unjudged_content",
    "edited_receipt",
    "replay_equal",
    "replay_near",
    "replay_put_back",
    "replay_differs",
    "replay_premise",
    "unknown_ids",
    "remembers_people",
    "not_cleared",
]


class Part(BaseModel):
    """A part of a stored record: immutable, with no unknown key and no NaN."""

    model_config = ConfigDict(
        frozen=True, extra="forbid", allow_inf_nan=False, use_attribute_docstrings=True
    )


class Record(Part):
    """The findings of one audit, of any kind."""

    format_version: Literal[2] = 2

    @model_validator(mode="before")
    @classmethod
    def _of_any_format(cls, stored: Any) -> Any:
        return migrated_findings(stored)

    def __repr_args__(self) -> Iterator[tuple[str | None, object]]:
        """In full it would run to many pages."""
        fields = dict(self)
        if certificate := fields.get("certificate"):
            yield "file", certificate.verdict
        yield "methods", {method.name: method.verdict for method in fields["methods"]}

    def _repr_html_(self) -> str:
        """For notebooks. Drawing is loaded only when one asks."""
        return str(import_module("reports.notebook").as_html(self))


class Interval(Part):
    """An estimate with its two-sided interval at the audit's confidence; runs are the unit."""

    value: float
    low: float
    high: float


class Reason(Part):
    """Why a verdict was given. It holds no words, so that a change of wording changes no record."""

    cause: Cause
    detail: str = ""
    """Which form of the cause it is, where there are several."""
    figures: dict[str, float] = Field(default_factory=dict)
    names: list[str] = Field(default_factory=list)
    as_issued: str | None = None
    """Findings of format 1 hold a sentence in place of the figures."""

    @property
    def text(self) -> str:
        """Whole sentences with the figures and, for an inconclusive verdict, the remedy."""
        return str(import_module("reports.text.reasons").worded(self))

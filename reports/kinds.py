"""Every kind of report, and all that depends on the kind. A new kind is one entry here."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pkgutil import resolve_name
from typing import Any, Generic, TypeVar

from reports.findings import (
    AnyFindings,
    DecoyFindings,
    Findings,
    Register,
    ReplayFindings,
    ScoreFindings,
)
from reports.sections import brief, glossary, inputs, limits, register, replay
from reports.sections.limits import Own
from reports.text import external_wording
from reports.typesetting.document import Block, Cell

Subject = TypeVar("Subject")


@dataclass(frozen=True)
class Kind(Generic[Subject]):
    title: str
    subtitle: str
    subject: str
    """What was tested, for the footer."""
    sections: Callable[[Subject], list[Block]]
    """From the headlines to just before the limits."""
    brief: Callable[[Subject], list[Block]]
    """For the terminal. It too opens with the headlines."""
    limits: Callable[[Subject], Own] = lambda _: Own({}, {})
    inputs: Callable[[Subject], list[tuple[str, Cell]]] = lambda _: []
    glossary: Callable[[Subject], dict[str, str]] = lambda _: {}
    closing: Callable[[Subject, Mapping[str, bytes]], list[Block]] | None = None
    """For a document that reports no test: its own limits and provenance, in place of those."""
    identifier: str = "Audit plan"
    footer: str = "A technical test of {}. It is no legal finding."


def _drawn(name: str) -> Callable[[Any], list[Block]]:
    """Imported on first use, so that the terminal needs no drawing library."""
    return lambda findings: list(resolve_name(f"reports.sections.{name}")(findings))


_REPORT = "Machine unlearning test report"

_KINDS: dict[str, Kind[Any]] = {
    "audit": Kind[Findings](
        _REPORT,
        "Comparison of methods",
        "the methods named",
        sections=_drawn("trained:of_methods"),
        brief=brief.of_methods,
        limits=limits.of_methods,
        inputs=inputs.trained,
        glossary=glossary.of_audit,
    ),
    "certificate": Kind[Findings](
        "Machine unlearning test certificate",
        "One model file",
        "one file",
        sections=_drawn("trained:of_file"),
        brief=brief.of_file,
        limits=limits.of_file,
        inputs=inputs.trained,
        glossary=glossary.of_audit,
    ),
    "replay": Kind[ReplayFindings](
        "Machine unlearning test certificate",
        "One model file, by replay",
        "one file",
        sections=replay.blocks,
        brief=replay.brief,
        closing=replay.closing,
    ),
    "scores": Kind[ScoreFindings](
        _REPORT,
        "Outputs alone",
        "the outputs sent",
        sections=_drawn("scores:blocks"),
        brief=lambda found: brief.of_sent(found, external_wording.score_remarks(found)),
        limits=lambda _: limits.OF_OUTPUTS,
        inputs=lambda found: inputs.sent(found.submission.files),
        glossary=lambda _: glossary.terms(),
    ),
    "decoys": Kind[DecoyFindings](
        _REPORT,
        "Decoys in one training run",
        "one training run",
        sections=_drawn("decoys:blocks"),
        brief=lambda found: brief.of_sent(found, external_wording.decoy_remarks(found)),
        limits=lambda _: limits.OF_DECOYS,
        inputs=lambda found: inputs.sent(found.files),
        glossary=lambda _: glossary.OF_DECOYS,
    ),
    "register": Kind[Register](
        "Register of erasure requests",
        "One model’s ledger",
        "requests and certificates",
        sections=register.blocks,
        brief=register.brief,
        closing=register.closing,
        identifier="Ledger head",
        footer="A technical record of {}. It is no legal finding.",
    ),
}


def kind_of(findings: AnyFindings) -> Kind[Any]:
    return _KINDS[
        "certificate" if findings.kind == "audit" and findings.certificate else findings.kind
    ]

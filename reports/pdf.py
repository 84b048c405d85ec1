"""The reports: of methods, of one model file, of outputs alone and of decoys."""

from collections.abc import Mapping
from itertools import takewhile

from reports.file_names import DECLARED
from reports.findings import AnyFindings, Declaration, DecoyFindings, ScoreFindings
from reports.sections import (
    attempts,
    certificate,
    comparison,
    declared,
    decoys,
    glossary,
    limits,
    methods,
    procedure,
    provenance,
    scores,
    summary,
)
from reports.text import wording
from reports.typesetting.document import Block, Contents, Document, Heading, Paragraph
from reports.typesetting.typesetter import typeset

_REPORT, _CERTIFICATE = "Machine unlearning test report", "Machine unlearning test certificate"


def render_pdf(findings: AnyFindings, attachments: Mapping[str, bytes]) -> bytes:
    """A PDF/A-3 and PDF/UA-1 file with the attachments embedded under their names.

    Declared facts are printed from their attachment, so that the two cannot differ.
    """
    title, subtitle, subject, blocks = _with_premises(findings)
    if DECLARED in attachments:
        first = next(place for place, block in enumerate(blocks) if isinstance(block, Heading))
        blocks[first:first] = declared.blocks(
            Declaration.model_validate_json(attachments[DECLARED])
        )
    document = Document(
        title=title,
        subtitle=subtitle,
        identifier=f"Audit plan {findings.provenance.plan_sha256[:12]}",
        created=findings.provenance.created,
        footer=f"A technical test of {subject}. It is no legal finding.",
        blocks=[
            *blocks,
            *limits.blocks(findings),
            *provenance.blocks(findings, attachments),
            *attempts.blocks(findings.provenance),
            *glossary.blocks(findings),
        ],
    )
    return typeset(document, attachments)


def page_one(findings: AnyFindings) -> list[Block]:
    blocks = _with_premises(findings)[-1]
    return list(takewhile(lambda block: not isinstance(block, Contents | Heading), blocks))


def _with_premises(findings: AnyFindings) -> tuple[str, str, str, list[Block]]:
    title, subtitle, subject, (headline, *rest) = _contents(findings)
    premises = (Paragraph(text, lead) for lead, text in wording.premises(findings))
    return title, subtitle, subject, [headline, *premises, *rest]


def _contents(findings: AnyFindings) -> tuple[str, str, str, list[Block]]:
    """The title, the subtitle, what was tested, and all blocks before the closing sections."""
    if isinstance(findings, ScoreFindings):
        return _REPORT, "Outputs alone", "the outputs sent", scores.blocks(findings)
    if isinstance(findings, DecoyFindings):
        return _REPORT, "Decoys in one training run", "one training run", decoys.blocks(findings)
    audit = [*comparison.blocks(findings), *methods.blocks(findings), *procedure.blocks(findings)]
    if judged := findings.certificate:
        opening, tests = certificate.opening(findings, judged), certificate.blocks(findings, judged)
        return _CERTIFICATE, "One model file", "one file", [*opening, Contents(), *tests, *audit]
    blocks = [*summary.blocks(findings), Contents(), *audit]
    return _REPORT, "Comparison of methods", "the methods named", blocks

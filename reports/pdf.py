"""The reports: of methods, of one model file, of outputs alone and of decoys."""

from collections.abc import Mapping
from itertools import takewhile
from typing import Any

from reports.file_names import DECLARED
from reports.findings import AnyFindings, Declaration
from reports.kinds import kind_of
from reports.sections import attempts, declared, glossary, limits, provenance
from reports.text import wording
from reports.typesetting.document import Block, Contents, Document, Facts, Heading, Paragraph
from reports.typesetting.typesetter import typeset


def render_pdf(findings: AnyFindings, attachments: Mapping[str, bytes]) -> bytes:
    """A PDF/A-3 and PDF/UA-1 file with the attachments embedded under their names.

    Declared facts are printed from their attachment, so that the two cannot differ.

    Args:
        findings: Of any kind.
        attachments: The content of each file to embed, by its name.

    Returns:
        The unsigned PDF.

    Raises:
        ValidationError: The attachment of declared facts is malformed.
    """
    kind, blocks = kind_of(findings), _with_premises(findings)
    if DECLARED in attachments:
        stated = Declaration.model_validate_json(attachments[DECLARED])
        kinds = [type(block) for block in blocks]
        if findings.certificate:  # The reference and dates belong on its first page.
            blocks.insert(kinds.index(Facts) + 1, declared.box(stated))
        else:
            blocks[kinds.index(Heading) : kinds.index(Heading)] = declared.blocks(stated)
    document = Document(
        title=kind.title,
        subtitle=kind.subtitle,
        identifier=f"{kind.identifier} {findings.provenance.plan_sha256[:12]}",
        created=findings.provenance.created,
        footer=kind.footer.format(kind.subject),
        blocks=[*blocks, *(kind.closing or _closing)(findings, attachments)],
    )
    return typeset(document, attachments)


def _closing(findings: Any, attachments: Mapping[str, bytes]) -> list[Block]:
    kind = kind_of(findings)
    return [
        *limits.blocks(findings, kind.limits(findings)),
        *provenance.blocks(findings, kind.inputs(findings), attachments),
        *attempts.blocks(findings.provenance),
        *glossary.blocks(kind.glossary(findings)),
    ]


def page_one(findings: AnyFindings) -> list[Block]:
    blocks = _with_premises(findings)
    return list(takewhile(lambda block: not isinstance(block, Contents | Heading), blocks))


def _with_premises(findings: AnyFindings) -> list[Block]:
    headline, *rest = kind_of(findings).sections(findings)
    return [headline, *(Paragraph(text, lead) for lead, text in wording.premises(findings)), *rest]

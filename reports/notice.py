"""One page for one person. It is made from the verdict alone, so it can show nobody else."""

from reports.findings import Certificate, Declaration, Findings
from reports.sections import declared, summary
from reports.text import formats, wording
from reports.text.verdicts import VERDICTS
from reports.typesetting.document import Badge, Block, Callout, Code, Document, Facts, Paragraph
from reports.typesetting.typesetter import typeset

_COVERED = ("The one model file named below.", "The data in the tested request, as a whole.")
_NOT_COVERED = (
    "Your data on its own: a model can pass while it remembers a few people.",
    "Whether this is the model in use; other models, backups and copies of your data.",
    "Whether a legal duty has been met.",
)
_LEFT_OUT = (
    "Some of the requested data was not found, was never used for training, or has copies that "
    "remain in the training data. This notice does not say whether that concerns you."
)


def render_notice(
    findings: Findings,
    certificate: Certificate,
    findings_sha256: str,
    recipient: str,
    declaration: Declaration,
) -> bytes:
    request = findings.request
    leaves_out = request.not_found or request.only_held_out or request.copies
    membership = "Your data", "Was part of the request that was tested."
    blocks: list[Block] = [
        Callout([VERDICTS[certificate.verdict].notice_headline]),
        *(Paragraph(text, lead) for lead, text in wording.premises(findings)),
        declared.box(declaration, ("For", recipient), membership),
        Paragraph(
            "A machine-learning model was to forget some of the data that it had learnt from. One "
            "file of that model was compared with models trained with and without that data.",
            lead="What was tested.",
        ),
        Paragraph(VERDICTS[certificate.verdict].notice_meaning, lead="What the result means."),
        *([Paragraph(_LEFT_OUT, lead="Outside the test.")] if leaves_out else []),
        summary.scope(_COVERED, _NOT_COVERED),
        Paragraph(
            "Ask the sender for the full report. The hashes below tie it to this notice.",
            lead="To know more.",
        ),
        Facts(
            [
                ("Verdict on the file", Badge(certificate.verdict)),
                ("Tested", formats.moment(findings.provenance.created)),
                ("Model file’s SHA-256", Code(certificate.model_sha256)),
                ("Findings’ SHA-256", Code(findings_sha256)),
            ]
        ),
    ]
    document = Document(
        title="Notice of a machine unlearning test",
        subtitle="For one person",
        identifier=f"Audit plan {findings.provenance.plan_sha256[:12]}",
        created=findings.provenance.created,
        footer="A technical test of one file. It is no legal finding.",
        blocks=blocks,
    )
    return typeset(document, {})

"""One page for one person. It gives no name and no count, so it can show nobody else."""

from typing import NamedTuple

from reports.findings import AnyFindings, Declaration, JudgedFile, RequestSummary
from reports.sections import declared, summary
from reports.text import formats, notice_wording, wording
from reports.text.notice_wording import Told
from reports.typesetting.document import Block, Callout, Code, Document, Facts, Paragraph
from reports.typesetting.typesetter import typeset

_COVERED = ("The one model file named below.",)
_NOT_COVERED = (
    "Whether this is the model in use; other models, backups and copies of your data.",
    "Whether a legal duty has been met.",
)
_COPIES = (
    "Records equal to some of those to be forgotten remain in the training data. This notice does "
    "not say whether that concerns you."
)
_OTHER_ROWS = (
    "The request named only some of your records. Your other records remain in the data, and the "
    "model may have learnt from them."
)
_FAILED = "The model’s file as a whole failed the check, and should not be relied on."
_SETTLE = (
    "You can ask the sender to train the model again without your data, and to send you a new "
    "notice for it."
)
_MORE = "The sender has the full report. The codes below tie it to this notice."


class OwnResult(NamedTuple):
    told: Told
    has_other_rows: bool


def render_notice(
    findings: AnyFindings,
    certificate: JudgedFile,
    findings_sha256: str,
    recipient: str,
    declaration: Declaration,
    own: OwnResult | None,
) -> bytes:
    """`own` is the person's own result. Without it, only a result of everyone is given."""
    everyone = bool(certificate.people and certificate.people.are_all_cleared)
    told: Told = own.told if own else "cleared" if everyone else "not_stated"
    is_partial = bool(own and own.has_other_rows)
    said, has_failed = notice_wording.statement(certificate, told), certificate.verdict == "failed"
    if told == "cleared" and (is_partial or not own):
        said = said.of_the_request()
    task = "some of your data" if is_partial else "your data"
    request: RequestSummary | None = getattr(findings, "request", None)
    membership = [] if own else [("Your data", "Was part of the request that was tested.")]
    is_settled = told == "cleared" and not has_failed
    blocks: list[Block] = [
        Callout([said.headline]),
        declared.box(declaration, ("For", recipient), *membership),
        Paragraph(
            f"A machine-learning model was to forget {task}. "
            + notice_wording.CHECKED[certificate.basis],
            lead="What was checked.",
        ),
        Paragraph(f"{said.meaning} {_FAILED * has_failed}".strip(), lead="What the result means."),
        *([Paragraph(_OTHER_ROWS, lead="Your other records.")] if is_partial else []),
        *(Paragraph(text, lead) for lead, text in wording.premises(findings, for_operator=False)),
        *([Paragraph(_COPIES, lead="Outside the check.")] if request and request.copies else []),
        summary.scope(_COVERED, _NOT_COVERED),
        *([] if is_settled else [Paragraph(_SETTLE, lead="What you can do.")]),
        Paragraph(_MORE, lead="To know more."),
        Facts(
            [
                ("Checked", formats.moment(findings.provenance.created)),
                ("Model file’s SHA-256", Code(certificate.model_sha256)),
                ("Findings’ SHA-256", Code(findings_sha256)),
            ]
        ),
    ]
    document = Document(
        title="Notice about your data in a model",
        subtitle="For one person",
        identifier=f"Audit plan {findings.provenance.plan_sha256[:12]}",
        created=findings.provenance.created,
        footer="A technical test of one file. It is no legal finding.",
        blocks=blocks,
    )
    return typeset(document, {})

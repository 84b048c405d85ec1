"""A verdict of an earlier procedure: where today's rules differ, or cannot be applied to it."""

from collections.abc import Iterator

from audit.publishing.checks import Check
from reports.findings import (
    AnyFindings,
    Assessment,
    Certificate,
    DecoyMethod,
    Findings,
    Reason,
    Verdict,
)
from reports.text import formats, wording

Judged = Assessment | DecoyMethod | Certificate


def under_todays_rules(
    findings: AnyFindings, part: str, issued: Judged, verdict: Verdict, reasons: list[Reason]
) -> Check:
    """`verdict` is what today's rules make of the stored evidence, with no fault that it omits."""
    text = f"Its verdict was issued as {issued.verdict}, under procedure "
    text += f"{findings.provenance.procedure}. On what it recorded, today’s rules "
    if verdict == issued.verdict:
        text += "agree."
    else:
        text += f"differ, and give {verdict}: {wording.texts(reasons)}"
    if unknown := list(_unrecorded(findings, issued, verdict)):
        missing = formats.listed(unknown, "or")
        text += f" They cannot be applied in full, since it does not say {missing}."
    return Check("not established", part, text)


def _unrecorded(findings: AnyFindings, issued: Judged, verdict: Verdict) -> Iterator[str]:
    if not isinstance(issued, DecoyMethod) and issued.match:
        yield "whether the learner is deterministic in all its outputs and weights"
    if isinstance(issued, Certificate) and verdict == "inconclusive" and issued.ranks:
        yield "where the file lies once its recipe is allowed for"
    if verdict not in ("passed", "proven"):
        return
    if isinstance(findings, Findings):
        yield "whether every id of the request was read and matched"
        yield "whether the learner starts from stored weights"
    if isinstance(issued, Certificate):
        yield "what a test of each person shows"
        yield "what else the file holds"
    elif verdict == "passed":
        yield "whether single runs failed to forget"

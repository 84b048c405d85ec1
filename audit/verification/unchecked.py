"""What the evidence does not hold, so that a verification can only take it as recorded."""

from collections.abc import Iterator

from audit.publishing.checks import Check
from reports.findings import AnyFindings, DecoyFindings, Findings, ScoreFindings


def taken_as_recorded(findings: AnyFindings) -> list[Check]:
    return [Check("not established", part, text) for part, text in _gaps(findings)]


def _gaps(findings: AnyFindings) -> Iterator[tuple[str, str]]:
    yield (
        "Conditions",
        "Taken as recorded: the criteria and that they were fixed beforehand, the data, the "
        "request, all dates, declared facts, earlier attempts, and the hashes of all inputs.",
    )
    if isinstance(findings, DecoyFindings):
        yield "Other figures", "The seal and the bands of losses are taken as recorded."
        return
    yield (
        "Other figures",
        "Taken as recorded: accuracies, distances, the bounds for single people or rows, "
        "diagnostics, costs, diverged runs, stored rows, doubts of independence, and all else "
        "that is not named as checked.",
    )
    if isinstance(findings, ScoreFindings):
        yield "Independence", "Whether the runs were independent is taken as recorded."
    for method in findings.methods:
        if method.claim:
            kind = "declared" if method.claim.declared else "proven"
            yield (
                f"Guarantee of {method.name}",
                f"Its {kind} ε and its assumptions are taken as recorded; no proof was redone.",
            )
    if isinstance(findings, Findings) and findings.certificate:
        yield (
            "Tests of the file",
            "Taken as recorded: its score or distances and those of the models beside it, the "
            "test of its recipe, its position, its accuracy, what else it holds, and its receipt.",
        )

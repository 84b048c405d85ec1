"""What the evidence does not hold, so that a verification can only take it as recorded."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any

from audit.publishing.checks import Check
from reports.findings import AnyFindings, Findings, ScoreFindings

Gap = tuple[str, str]


def taken_as_recorded(findings: AnyFindings) -> list[Check]:
    gaps = (
        [_LEDGER]
        if findings.kind == "register"
        else [_CONDITIONS, *_BY_KIND[findings.kind](findings)]
    )
    return [Check("not established", part, text) for part, text in gaps]


def _of_methods(findings: Findings | ScoreFindings) -> Iterator[Gap]:
    yield (
        "Other figures",
        "Taken as recorded: accuracies, distances, the bounds for single people or rows, "
        "diagnostics, costs, tuning, diverged runs, stored rows, doubts of independence, and all "
        "else that is not named as checked.",
    )
    for method in findings.methods:
        if method.claim:
            kind = "declared" if method.claim.declared else "proven"
            yield (
                f"Guarantee of {method.name}",
                f"Its {kind} ε and its assumptions are taken as recorded; no proof was redone.",
            )
    if findings.certificate:
        yield (
            "Tests of the file",
            "Taken as recorded: its score or distances and those of the models beside it, the "
            "test of its recipe, its position, how many people’s own tests had each outcome, its "
            "utility, what else it holds, and its receipt.",
        )


_CONDITIONS = (
    "Conditions",
    "Taken as recorded: the criteria and that they were fixed beforehand, the data, the request, "
    "all dates, declared facts, earlier attempts, and the hashes of all inputs.",
)
_LEDGER = (
    "Ledger",
    "Taken as recorded: that the ledger holds these entries, their dates and counts, and each "
    "certificate's verdict. Verify the certificates themselves, and check the head with ledger "
    "--head.",
)
_INDEPENDENCE = "Independence", "Whether the runs were independent is taken as recorded."
_SEAL = "Other figures", "The seal and the bands of losses are taken as recorded."
_BY_KIND: dict[str, Callable[[Any], Iterable[Gap]]] = {
    "audit": _of_methods,
    "scores": lambda findings: [*_of_methods(findings), _INDEPENDENCE],
    "decoys": lambda _: [_SEAL],
    "replay": lambda _: [],
}

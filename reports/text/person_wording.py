"""The result by people, in counts, and who asked."""

from reports.findings import JudgedFile, RequestFacts
from reports.text import formats
from reports.text.verdicts import VERDICTS

_MOST_REQUESTS = 4


def people(count: int) -> str:
    return formats.counted(count, "person", "people")


def by_people(certificate: JudgedFile) -> list[tuple[str, str]]:
    """Each result that somebody had, with its meaning."""
    if (found := certificate.people) is None:
        return [("People", "The request was tested as a whole. Nobody was cleared on their own.")]
    is_proof = certificate.verdict == "proven"
    how = " The proof covers them." if is_proof else " The file is as if it had never seen them."
    others = (
        ("Remembered", found.remembered, "The file still shows a trace of them."),
        ("Undecided", found.undecided, "The evidence settles nothing for them."),
        ("Untestable", found.untestable, "The check could not have shown them, either way."),
    )
    return [
        ("People cleared", f"{found.cleared:,} of {found.requested:,}.{how * bool(found.cleared)}"),
        *((name, f"{count:,}. {meaning}") for name, count, meaning in others if count),
    ]


def next_step(certificate: JudgedFile) -> str:
    found, step = certificate.people, VERDICTS[certificate.verdict].file_step
    if found is None or found.are_all_cleared or certificate.verdict in ("failed", "inconclusive"):
        return step
    return (
        f"{step} Do not tell the {people(found.requested - found.cleared)} not cleared that they "
        "are forgotten. Check that their ids are right; to clear them, retrain without them and "
        "certify that file."
    )


def requests(served: list[RequestFacts]) -> str:
    """Those that are due first."""
    first = sorted(served, key=lambda each: each.due)[:_MOST_REQUESTS]
    lines = [
        f"{formats.quoted(each.reference)} ({people(each.people)}), received {each.received}, due "
        f"{each.due}."
        for each in first
    ]
    if more := len(served) - len(first):
        lines.append(f"{more:,} more, due no sooner, are in the attached findings.")
    return " ".join(lines)

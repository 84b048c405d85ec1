"""The result by people, in counts, and who asked."""

from collections.abc import Iterator

from reports.findings import JudgedFile, People, RequestFacts
from reports.text import formats

_MOST_REQUESTS = 4


def people(count: int) -> str:
    return formats.counted(count, "person", "people")


def by_people(certificate: JudgedFile) -> str:
    if (found := certificate.people) is None:
        return "The request was tested as a whole. Nobody was cleared on their own."
    return " ".join(_results(found, is_proof=certificate.verdict == "proven"))


def _results(found: People, *, is_proof: bool) -> Iterator[str]:
    cleared = "the proof covers them" if is_proof else "the file is as if it had never seen them"
    yield f"Cleared: {found.cleared:,} of {found.requested:,}" + (
        f"; {cleared}." if found.cleared else "."
    )
    others = (
        ("Remembered", found.remembered, "the file still shows a trace of them"),
        ("Undecided", found.undecided, "the evidence settles nothing for them"),
        ("Untestable", found.untestable, "nothing that was done could have shown them"),
    )
    yield from (f"{name}: {count:,}; {meaning}." for name, count, meaning in others if count)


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

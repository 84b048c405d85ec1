"""The result by people, in counts."""

from reports.findings import JudgedFile


def by_people(certificate: JudgedFile) -> str:
    if (people := certificate.people) is None:
        return "The request was tested as a whole, not person by person."
    return (
        f"Of {people.requested:,}: {people.cleared:,} cleared, {people.remembered:,} remembered, "
        f"{people.undecided:,} undecided, {people.untestable:,} untestable."
    )

"""Beyond the request as a whole: the most exposed people, and the coin audit."""

from reports.findings import CoinCriteria, Findings
from reports.text import formats, wording
from reports.typesetting.document import Block, Cell, Column, Heading, Name, Paragraph, Table


def blocks(findings: Findings) -> list[Block]:
    coins = findings.criteria.coins
    return [
        *_exposure(findings),
        *(_coin_audit(findings, coins) if coins and any(m.coins for m in findings.methods) else []),
    ]


def _exposure(findings: Findings) -> list[Block]:
    unit = "rows" if findings.request.people is None else "people"
    rows: list[list[Cell]] = [
        [
            Name(method.name, wording.role(method)),
            wording.exposed(method),
            formats.lower(method.exposure.epsilon_lower if method.exposure else None),
        ]
        for method in findings.methods
    ]
    columns = [Column("Method", 2, "left"), Column("Found exposed"), Column("Highest ε, at least")]
    own = "that row" if findings.request.people is None else "that person’s rows"
    note = (
        f"Exposed: the outputs on {own} alone tell the models from the reference. "
        "A method’s figures allow for having tested them all. They show where the difference "
        "appears, not whose data caused it, and those not found exposed are not shown to be safe. "
        "The names are in a private table, which is no part of this report."
    )
    return [Heading(f"The most exposed {unit}", level=2), Table(columns, rows, note)]


def _coin_audit(findings: Findings, coins: CoinCriteria) -> list[Block]:
    audits = [(method, method.coins) for method in findings.methods if method.coins]
    members = "deliberately mislabelled decoys" if coins.decoys else "members of the request"
    introduction = (
        f"In each of {formats.counted(coins.runs, 'further run')}, a random half of "
        f"{audits[0][1].pool:,} {members} was trained on and then unlearned. An attack that had "
        f"practised on {formats.counted(coins.shadows, 'other run')} guessed which half. This "
        "bounds the method’s ε for the worst such request. That is another quantity than the ε of "
        "this report’s own request, and it decides no verdict."
    )
    rows = [
        (
            Name(method.name, wording.role(method)),
            formats.lower(audit.epsilon_lower),
            formats.lower(audit.epsilon_ceiling),
        )
        for method, audit in audits
    ]
    columns = [Column("Method", 2, "left"), Column("Worst-case ε, at least"), Column("Ceiling")]
    skipped = (
        f"{formats.quoted(m.name)} was not run: {a.not_run}." for m, a in audits if a.not_run
    )
    return [
        Heading("The coin audit", level=2),
        Paragraph(introduction, introduces=True),
        Table(columns, rows, " ".join(skipped)),
    ]

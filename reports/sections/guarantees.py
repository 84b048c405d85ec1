"""The upper bounds: what each claim covers, and how many deletions it can absorb."""

from collections import defaultdict

from reports.figures.trade_off import capacities
from reports.findings import Claim, Findings, MethodFindings
from reports.text import formats, utility, wording
from reports.typesetting.document import (
    Block,
    Bullets,
    Cell,
    Column,
    Figure,
    Heading,
    Name,
    Paragraph,
    Table,
)


def blocks(findings: Findings) -> list[Block]:
    claims = [(method, method.claim) for method in findings.methods if method.claim]
    if not claims:
        return []
    columns = [
        Column("Method", 1.1, "left"),
        Column("ε at most"),
        Column("δ", 0.5),
        Column("Rows", 0.5),
    ]
    columns += [Column("Against", 1.7, "left"), Column("By", 2.4, "left")]
    note = (
        "Rows: the largest request covered. A claim is tested, and can earn a verdict, only where "
        "its reference is the audit’s. A declared claim is its author’s word, and never counts as "
        "a proof."
    )
    return [
        Heading("Guarantees", level=2),
        Table(columns, [[Name(method.name), *_cells(claim)] for method, claim in claims], note),
        *_assumptions(claims),
        *_capacity(findings),
    ]


def _cells(claim: Claim) -> list[Cell]:
    return [
        formats.upper(claim.epsilon) + (" (declared)" if claim.declared else ""),
        formats.setting(claim.delta),
        "any" if claim.largest_request is None else f"{claim.largest_request:,}",
        wording.REFERENCES[claim.reference],
        claim.accountant,
    ]


def _assumptions(claims: list[tuple[MethodFindings, Claim]]) -> list[Block]:
    holders = defaultdict(list)
    for method, claim in claims:
        for assumption in claim.assumptions:
            holders[assumption].append(method)
    items = [f"{wording.names(methods)}: {text}" for text, methods in holders.items()]
    lead = Paragraph("A proof holds only as far as these do.", "Assumptions.", introduces=True)
    return [lead, Bullets(items)] if items else []


def _capacity(findings: Findings) -> list[Block]:
    if not (pictures := capacities(findings)):
        return []
    caption = (
        f"Deletion capacity: {utility.words(findings.task).remaining} "
        "when the noise is set to cover more rows at "
        "the same ε and δ. Bands are intervals over a few runs."
    )
    courses = [
        f"{formats.quoted(method.name)} proves ε ≤ {', then '.join(map(formats.upper, found))}."
        for method in findings.methods
        if method.capacity and (found := method.capacity.successive)
    ]
    text = "With the noise as it is, after one, two and more requests of this size: "
    return [
        Figure(pictures, caption),
        *([Paragraph(text + " ".join(courses), "Further requests.")] if courses else []),
    ]

"""How the settings were chosen: the budget, the choice, and each method's front."""

from reports.figures.tuning import fronts
from reports.file_names import TUNED
from reports.findings import Findings
from reports.text import formats, tuning
from reports.typesetting.document import (
    Badge,
    Block,
    Cell,
    Column,
    Figure,
    Heading,
    Name,
    Paragraph,
    Table,
)


def blocks(findings: Findings) -> list[Block]:
    if not (tuned := tuning.tuned(findings)):
        return []
    budget = formats.counted(tuned[0][1].budget, "trial")
    caption = (
        "Trials on the stand-in requests. Most had few runs, so single points are rough, and the "
        "front flatters. Points beyond the top are drawn there. A proven method has no panel."
    )
    pictures = fronts(findings)
    return [
        Heading("Tuning", level=2),
        Paragraph(
            f"Each method below had a budget of {budget}, on stand-in requests of this request’s "
            "kind and size. No trial saw a requested row, a test row or a seed of the audit. The "
            "search was for a low cost at which utility holds and no memory shows, and else for "
            f"the least memory. The choices are in {TUNED}.",
            introduces=True,
        ),
        _choices(findings),
        *([Figure(pictures, caption)] if pictures else []),
        Paragraph(tuning.recommendation(findings), lead="Recommended."),
    ]


def _choices(findings: Findings) -> Table:
    rows: list[list[Cell]] = [
        [
            Name(
                method.name,
                f"{len(found.trials)} tried, {sum(t.runs for t in found.trials):,} runs",
            ),
            tuning.settings(found),
            tuning.OUTCOMES[found.best.outcome],
            Badge(method.verdict),
            tuning.on_decoys(found),
            tuning.share(method, findings),
        ]
        for method, found in tuning.tuned(findings)
    ]
    columns = [
        Column("Method", 1.6, "left"),
        Column("Chosen settings", 2.4, "left"),
        Column("On stand-ins", 1.5, "left"),
        Column("In the audit", None, "left"),
        Column("On decoys", 1.7, "left"),
        Column("Time", 0.7),
    ]
    note = (
        "Time is a share of retraining’s. Decoys are mislabelled rows, which a model can fit only "
        "by remembering them; the figure is the memory distance. Only the audit gives a verdict."
    )
    return Table(columns, rows, note)

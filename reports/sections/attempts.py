"""Earlier attempts at the same audit: with enough of them, chance alone gives any verdict."""

from reports.findings import Attempt, Provenance
from reports.text import formats
from reports.typesetting.document import Block, Cell, Code, Column, Heading, Paragraph, tabulated

_COLUMNS = (
    Column("Started", None, "left"),
    Column("Plan", None, "left"),
    *(Column(title, None) for title in ("Tolerance", "Runs", "Seed")),
    Column("Outcome", 1, "left"),
)


def blocks(record: Provenance) -> list[Block]:
    if not (history := record.history):
        return []
    count = len(history.earlier)
    found = formats.counted(count, "earlier attempt") if count else "no earlier attempt"
    text = (
        f"The plan was hashed and logged at {formats.moment(history.logged)}, before this audit’s "
        f"first run. The log held {found} on the same data for the same classes or rows"
    )
    if history.other_requests:
        text += (
            f", and {history.other_requests:,} on the same data for others. A request that is "
            "drawn with another seed counts among those"
        )
    text += ". Attempts made with another cache or key, or struck from the log, are not seen."
    rows = [_row(attempt, record.plan_sha256) for attempt in history.earlier]
    return [
        Heading(f"Earlier attempts: {count:,} found", level=1 if count else 2),
        Paragraph(text, introduces=bool(rows)),
        *tabulated(_COLUMNS, rows),
    ]


def _row(attempt: Attempt, plan_sha256: str) -> list[Cell]:
    file = attempt.file_sha256
    outcomes = [f"The file {file[:12]}: {attempt.file_verdict}"] if file else []
    outcomes += [f"{formats.quoted(name)} {v}" for name, v in (attempt.verdicts or {}).items()]
    return [
        formats.moment(attempt.started),
        "This one" if attempt.plan_sha256 == plan_sha256 else Code(attempt.plan_sha256[:12]),
        formats.setting(attempt.epsilon),
        f"{attempt.runs:,}",
        str(attempt.seed),
        "; ".join(outcomes) or "Not finished",
    ]

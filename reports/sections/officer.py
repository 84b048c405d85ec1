"""Page one of any certificate, for the data protection officer: no statistics, and nobody's id."""

from collections.abc import Sequence

from reports.findings import JudgedFile
from reports.text import person_wording, wording
from reports.text.verdicts import VERDICTS
from reports.typesetting.document import Badge, Block, Callout, Cell, Code, Facts


def page_one(
    certificate: JudgedFile, asked: str, done: str, more: Sequence[tuple[str, Cell]] = ()
) -> list[Block]:
    """The headline and the facts, for the PDF and the terminal alike.

    Args:
        certificate: On any basis.
        asked: Who asked, in counts.
        done: What was done to judge the file, in plain words.
        more: Further rows, which stand before the next step.
    """
    rows: list[tuple[str, Cell]] = [
        ("File", certificate.model_name),
        ("SHA-256", Code(certificate.model_sha256)),
        ("Who asked", asked),
        *_ledger(certificate),
        ("What was done", done),
        ("Verdict on the file", Badge(certificate.verdict)),
        *person_wording.by_people(certificate),
        ("Why", wording.texts(certificate.reasons)),
        *more,
        ("Next step", person_wording.next_step(certificate)),
    ]
    return [Callout([VERDICTS[certificate.verdict].file_headline]), Facts(rows)]


def _ledger(certificate: JudgedFile) -> list[tuple[str, Cell]]:
    served, head = certificate.requests, certificate.ledger_head
    return [
        *([("Requests", person_wording.requests(served))] if served else []),
        *([("Ledger’s head", Code(head))] if head else []),
    ]

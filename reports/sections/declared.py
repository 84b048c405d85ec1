"""Facts that someone declared. They stand apart from all that was measured."""

from reports.findings import Declaration
from reports.text import formats
from reports.typesetting.document import Block, Cell, Code, Declared, Heading

_NOTE = "Declared by whoever issued this document. The audit neither measured nor checked this."


def blocks(declaration: Declaration) -> list[Block]:
    return [Heading("Declared facts"), box(declaration)]


def box(declaration: Declaration, *first: tuple[str, Cell]) -> Declared:
    stated = {
        "Controller": declaration.controller,
        "Commissioned by": declaration.commissioned_by,
        "Tested by": declaration.tested_by,
        "Request’s reference": declaration.reference,
        "Request received": declaration.received,
        "Unlearning done": declaration.unlearned,
    }
    rows = [*first, *((term, str(value)) for term, value in stated.items() if value)]
    if earlier := declaration.predecessor:
        rows.append(("Follows the report of", formats.moment(earlier.created)))
        rows.append(("Its findings’ SHA-256", Code(earlier.findings_sha256)))
    return Declared(rows, _NOTE)

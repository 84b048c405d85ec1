"""The register of requests: page one for the officer, then every entry of the ledger."""

from collections.abc import Mapping, Sequence

from reports.findings import CertificateRecord, Register, RequestRecord
from reports.sections import provenance
from reports.text import formats, ledger_wording
from reports.text.ledger_wording import people
from reports.typesetting.document import (
    Badge,
    Block,
    Bullets,
    Callout,
    Cell,
    Code,
    Column,
    Facts,
    Heading,
    Paragraph,
    Table,
)

_MOST_URGENT, _MOST_LISTED = 12, 500
_BASES = {"replay": "Replay", "receipt": "Receipt", "tests": "Tests"}

_MEANINGS = {
    "Served": "A certificate cleared each person of the request in one model file that did not "
    "fail. Every later certificate checks them again, and opens the request again if it finds "
    "them remembered.",
    "Due": "One calendar month after receipt, by Article 12(3) GDPR. No weekend, holiday or "
    "extension is added.",
    "Proven, passed": "Proven: the file was shown to be made without the people, under the "
    "premises that its certificate states. Passed: tests found no trace, which is no proof.",
    "Head": "A hash of all entries so far. Each certificate prints the head of its day, so a "
    "ledger that has lost entries no longer fits its certificates.",
}
_LIMITS = {
    "It covers one model.": "It does not show that the certified file is the one in use, that rows "
    "have left other systems, backups or logs, or that anyone was answered.",
    "Some facts are the operator’s word.": "References, dates of receipt, new consent, and that a "
    "person was never in the data. A request that was never logged does not appear. Other dates "
    "come from the clock of the operator’s machine.",
    "Whoever holds the ledger’s key is trusted.": "Nobody else can change an entry unnoticed. The "
    "holder could write a new ledger, which would not have the heads of earlier signed documents.",
    "This is no legal finding.": "It may serve as evidence under Articles 5(2) and 17 GDPR, but it "
    "is not a certification under Article 42.",
}
_CHECKING = (
    "The command “unlearn-audit verify” takes this PDF alone, compares its pages with the attached "
    "findings, and works out every deadline and state again. To check a signature, give it the "
    "signer’s certificate, obtained apart from this file. With the ledger and its key, "
    "“unlearn-audit ledger --head” shows that the ledger once had the head above."
)


def brief(register: Register) -> list[Block]:
    waiting = register.open
    return [
        Callout(_headlines(register)),
        Facts(_facts(register)),
        *_requests(waiting[:_MOST_URGENT], len(waiting), "most urgent", brief=True),
        *(Paragraph(text, "Next.") for text in _next_steps(register)[:1]),
        *map(Paragraph, _next_steps(register)[1:]),
    ]


def blocks(register: Register) -> list[Block]:
    waiting = register.open
    closed = [each for each in register.requests if not each.waiting]
    steps = _next_steps(register)
    advice: list[Block] = [Paragraph("", "What to do next.", introduces=True), Bullets(steps)]
    return [
        Callout(_headlines(register)),
        Paragraph(
            "This register lists the requests for erasure that were logged for one model, and the "
            "certificates that served them. It names no person."
        ),
        Facts(_facts(register)),
        *(advice if steps else []),
        *_titled("Open requests", _requests(waiting[:_MOST_LISTED], len(waiting), "most urgent")),
        *_titled("Closed requests", _requests(closed[-_MOST_LISTED:], len(closed), "latest")),
        *_titled("Certificates", _certificates(register.certificates)),
        *_titled("Comparing old and new models", _comparisons(register.certificates)),
        *_titled("Models made", _models(register)),
        *_titled("New consent", _consents(register)),
        Heading("What the words mean"),
        Facts(list(_MEANINGS.items())),
    ]


def closing(register: Register, attachments: Mapping[str, bytes]) -> list[Block]:
    rows = provenance.rows(register.provenance, [("Head", Code(register.head))], attachments)
    return [
        Heading("Limits"),
        *(Paragraph(text, lead) for lead, text in _LIMITS.items()),
        Heading("Provenance"),
        Facts(rows),
        Paragraph(_CHECKING, lead="How to verify."),
    ]


def _headlines(register: Register) -> list[str]:
    counts, total = register.counts, len(register.requests)
    if not total:
        return ["No request has been logged."]
    waiting = counts["overdue"] + counts["due"]
    first = f"No request is open, of {total:,} logged."
    if waiting:
        overdue = f"{counts['overdue']:,}" if counts["overdue"] else "none"
        first = f"Open: {waiting:,} of {formats.counted(total, 'request')}, {overdue} overdue."
    last = register.certificates[-1] if register.certificates else None
    if last is None or last.verdict in ("proven", "passed"):
        return [first]
    outcome = "failed" if last.verdict == "failed" else "is inconclusive"
    return [first, f"The latest model {outcome}."]


def _facts(register: Register) -> list[tuple[str, Cell]]:
    counts = register.counts
    late = sum(each.was_late for each in register.requests)
    served = f"{counts['served']:,}"
    if counts["served"]:
        served += f", of which {late:,} after the due date" if late else ", all in time"
    due = next((f", the first on {e.due}" for e in register.open if e.state == "due"), "")
    rows: list[tuple[str, Cell]] = [
        ("As of", str(register.as_of)),
        ("Overdue", f"{counts['overdue']:,}"),
        ("Due within the month", f"{counts['due']:,}{due}"),
        ("Served", served),
    ]
    if counts["no_data"]:
        rows.append(("Never in the data", f"{counts['no_data']:,}, as declared"))
    if counts["withdrawn"]:
        rows.append(("Ended by consent", f"{counts['withdrawn']:,}, as declared"))
    for last in register.certificates[-1:]:
        text = (
            f"{last.verdict.capitalize()} on {last.logged}, for the file {last.model_sha256[:12]}"
        )
        rows.append(("Latest certificate", f"{text}: {_result(last)}"))
    return [*rows, ("Ledger’s head", Code(register.head))]


def _next_steps(register: Register) -> list[str]:
    steps = []
    if register.certificates and register.certificates[-1].verdict == "failed":
        steps.append("Do not use the file that failed; its certificate says why.")
    if register.returned:
        steps.append(ledger_wording.returned(register.returned))
    if waiting := register.open:
        steps.append(
            "Train the model without everyone who has asked, and certify it with the method "
            f"retrain. That serves all open requests at once; the first is due on {waiting[0].due}."
        )
    elif register.certificates and register.certificates[-1].verdict == "inconclusive":
        steps.append(
            "The latest file is not shown to be free of those served; see its certificate."
        )
    if register.in_table > register.returned:
        steps.append(
            f"At the last certificate the table had rows of {people(register.in_table)} whom the "
            "model has been cleared of. Erase those rows, unless they must be kept."
        )
    return steps


def _titled(title: str, content: list[Block]) -> list[Block]:
    return [Heading(title), *content] if content else []


def _table(titles: Sequence[str], rows: Sequence[Sequence[Cell]], note: str = "") -> list[Block]:
    """A title that ends in a star takes the width that is left."""
    columns = [Column(t.rstrip("*"), 1 if t.endswith("*") else None, "left") for t in titles]
    return [Table(columns, rows, note)] if rows else []


def _cut(shown: int, total: int, which: str) -> str:
    return f"The {shown:,} {which} of {total:,}; findings.json has all. " if shown < total else ""


def _requests(
    shown: list[RequestRecord], total: int, which: str, brief: bool = False
) -> list[Block]:
    rows = [
        [each.reference, str(each.received), str(each.due), f"{each.people:,}", _state(each, brief)]
        for each in shown
    ]
    titles = "Reference*", "Received", "Due", "People", "State*"
    return _table(titles, rows, _cut(len(shown), total, which).strip())


def _state(request: RequestRecord, brief: bool) -> str:
    if brief:
        return "Overdue" if request.state == "overdue" else "Due"
    late = ", late" if request.was_late else ""
    words = {
        "overdue": "Overdue",
        "due": "Due",
        "served": f"Served on {request.served}{late} (entry {request.served_by})",
        "no_data": "Never in the data, as declared",
        "withdrawn": "Ended by new consent, as declared",
    }
    parts = {
        "cleared before, then found remembered": request.reopened,
        "cleared": request.cleared if request.waiting else 0,
        "declared never in the data": request.never_in_data * (request.state != "no_data"),
        "consented again": request.withdrawn * (request.state != "withdrawn"),
    }
    return "; ".join([words[request.state], *(f"{n:,} {what}" for what, n in parts.items() if n)])


def _result(certificate: CertificateRecord) -> str:
    counts = certificate.people
    remembered = f", {counts.remembered:,} remembered" if counts.remembered else ""
    return f"{counts.cleared:,} of {people(counts.requested)} cleared{remembered}"


def _certificates(certificates: list[CertificateRecord]) -> list[Block]:
    rows: list[list[Cell]] = [
        [
            str(each.entry),
            str(each.logged),
            Code(each.model_sha256[:12]),
            Badge(each.verdict),
            f"{_BASES[each.basis]}, {formats.quoted(each.method)}: {_result(each)}",
            Code(each.head[:12]),
        ]
        for each in certificates[-_MOST_LISTED:]
    ]
    note = _cut(len(rows), len(certificates), "latest") + (
        "Each checks everyone who had asked by then. File and head are the start of the hashes "
        "that the certificate prints."
    )
    return _table(("Entry", "Date", "File", "Verdict", "Basis and result*", "Head"), rows, note)


def _comparisons(certificates: list[CertificateRecord]) -> list[Block]:
    found = [(each.entry, each.before_after) for each in certificates if each.before_after]
    rows: list[list[Cell]] = [
        [
            str(entry),
            Code(each.earlier_sha256[:12]),
            f"{each.people:,}",
            f"{each.with_both:.0%}",
            f"{each.with_new_alone:.0%}",
            "Yes" if ledger_wording.is_shown(each) else "Not shown",
        ]
        for entry, each in found[-_MOST_LISTED:]
    ]
    text = (
        "Whoever holds a model and the one before it can compare them to guess who left. No way of "
        "unlearning prevents this, so keep earlier models private. The table says how often our "
        "attacker picked rightly between one person who asked and one who did not; guessing gives "
        "50%. It is no part of any verdict."
    )
    titles = "Entry", "Earlier file", "People", "With both", "With the new alone", "Beyond chance*"
    table = _table(titles, rows, _cut(len(rows), len(found), "latest").strip())
    return [Paragraph(text, introduces=True), *table] if table else []


def _models(register: Register) -> list[Block]:
    rows: list[list[Cell]] = [
        [
            str(each.entry),
            str(each.logged),
            Code(each.model_sha256[:12]),
            f"Unlearned from {each.input_sha256[:12]} with {formats.quoted(each.method)}"
            if each.input_sha256
            else "Trained anew, leaving out all who had asked by then",
        ]
        for each in register.models[-_MOST_LISTED:]
    ]
    note = _cut(len(rows), len(register.models), "latest").strip()
    return _table(("Entry", "Date", "File", "How*"), rows, note)


def _consents(register: Register) -> list[Block]:
    rows = [
        [str(each.entry), each.reference, str(each.received), f"{each.people:,}"]
        for each in register.consents[-_MOST_LISTED:]
    ]
    note = _cut(len(rows), len(register.consents), "latest") + (
        "As declared. These people’s rows may be used again, and later certificates leave them out."
    )
    return _table(("Entry", "Reference*", "Received", "People"), rows, note)

"""A ledger as findings."""

from datetime import date

from audit.common.hashing import PACKAGES, digest_source
from audit.erasures.book import Book
from audit.erasures.deadlines import state
from audit.verdicts.provenance import provenance
from reports.findings import (
    CertificateRecord,
    ConsentRecord,
    ModelRecord,
    Register,
    RequestRecord,
)


def register(book: Book, today: date) -> Register:
    head, people = book.chain.head, book.people(book.exact).values()
    return Register(
        as_of=today,
        head=head,
        entries=len(book),
        requests=[_request(book, number, today) for number in book.requests],
        consents=[
            ConsentRecord(entry=n, reference=e.reference, received=e.received, people=len(e.people))
            for n, e in book.consents.items()
        ],
        models=[
            ModelRecord(
                entry=number,
                logged=each.day,
                **each.model_dump(include={"action", "method", "model_sha256", "input_sha256"}),
            )
            for number, each in book.made.items()
        ],
        certificates=[
            CertificateRecord(
                entry=number,
                logged=each.day,
                head=book.chain.hashes[each.covers],
                **each.model_dump(include=CertificateRecord.model_fields.keys() - {"logged"}),
            )
            for number, each in book.certificates.items()
        ],
        in_table=sum(any(ask.has_rows and ask.served_by for ask in asks) for asks in people),
        returned=sum(any(ask.is_back for ask in asks) for asks in people),
        provenance=provenance(
            plan_sha256=head,
            code_sha256=digest_source(*PACKAGES),
            outputs_sha256=head,
            libraries=(),
        ),
    )


def _request(book: Book, number: int, today: date) -> RequestRecord:
    entry, asks = book.requests[number], book.asks[number]
    served = [ask.served_by for ask in asks if ask.served_by]
    waiting, absent = sum(ask.is_open for ask in asks), sum(not ask.is_known for ask in asks)
    withdrawn = len(asks) - len(served) - waiting - absent
    last = max(served) if served and not waiting else None
    return RequestRecord(
        entry=number,
        reference=entry.reference,
        received=entry.received,
        logged=entry.day,
        due=entry.due,
        people=len(asks),
        state=state(entry.due, today, waiting, len(served), withdrawn),
        cleared=len(served),
        waiting=waiting,
        never_in_data=absent,
        withdrawn=withdrawn,
        reopened=sum(ask.is_open and ask.is_reopened for ask in asks),
        served=book.certificates[last].day if last else None,
        served_by=last,
    )

"""Whether a register's deadlines and states follow from its own dates and counts."""

from collections.abc import Iterator

from audit.erasures.deadlines import due_date, state
from audit.publishing.attachments import Attachments
from audit.publishing.checks import Check, compared
from reports.findings import CertificateRecord, Register, RequestRecord


def check_register(register: Register, _: Attachments) -> Iterator[Check]:
    certificates = {each.entry: each for each in register.certificates}
    found = (
        f"the request of entry {each.entry} {fault}"
        for each in register.requests
        for fault in _faults(each, register, certificates.get(each.served_by or 0))
    )
    text = (
        "Each is due one calendar month after its receipt, its state follows from its counts, and "
        "each that is served names a later certificate that did not fail."
    )
    yield compared("Requests", found, text)
    parts = register.requests, register.consents, register.models, register.certificates
    numbers = sorted(each.entry for part in parts for each in part)
    is_whole = len(numbers) == register.entries and numbers == list(range(1, len(numbers) + 1))
    gaps = [] if is_whole else [f"they are not the entries 1 to {register.entries:,}, once each"]
    yield compared("Entries", gaps, f"All {register.entries:,} of the ledger are accounted for.")


def _faults(
    request: RequestRecord, register: Register, certificate: CertificateRecord | None
) -> Iterator[str]:
    if request.due != (due := due_date(request.received)):
        yield f"is due on {due}, not on {request.due}"
    counts = request.waiting, request.cleared, request.withdrawn
    if sum(counts) + request.never_in_data != request.people:
        yield "has counts that do not add up"
    if request.state != (expected := state(due, register.as_of, *counts)):
        yield f"is {expected}, not {request.state}"
    if request.state == "served" and not (
        certificate
        and certificate.entry > request.entry
        and certificate.verdict != "failed"
        and certificate.people.cleared
        and certificate.logged == request.served
    ):
        yield "names no certificate that could have served it"

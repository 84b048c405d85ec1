"""The register: where each request of a ledger stands. It holds no id, nor a hash of one."""

from collections import Counter
from collections.abc import Iterator
from datetime import date
from typing import Literal

from reports.findings.conditions import Provenance
from reports.findings.filing import RequestFacts
from reports.findings.judged_file import Basis, People
from reports.findings.ledger import BeforeAfter
from reports.findings.terms import Part, Record, Verdict

RequestState = Literal["overdue", "due", "served", "no_data", "withdrawn"]
"""The first two are open. The last two are closed on the operator's word: the people were never in
the data, or gave new consent before they were served."""


class RequestRecord(RequestFacts):
    entry: int
    logged: date
    state: RequestState
    cleared: int
    """With the next three, it adds up to `people`."""
    waiting: int
    never_in_data: int
    withdrawn: int
    reopened: int
    """Of those waiting, who had been cleared until a later certificate found them remembered."""
    served: date | None
    """The day of the certificate that cleared the last of them."""
    served_by: int | None
    """Its entry."""

    @property
    def was_late(self) -> bool:
        return self.served is not None and self.served > self.due


class ConsentRecord(Part):
    entry: int
    reference: str
    received: date
    people: int


class ModelRecord(Part):
    """A model that `train` or `unlearn` made."""

    entry: int
    logged: date
    action: Literal["train", "unlearn"]
    method: str
    model_sha256: str
    input_sha256: str | None


class CertificateRecord(Part):
    entry: int
    logged: date
    method: str
    model_sha256: str
    verdict: Verdict
    basis: Basis
    people: People
    head: str
    """The ledger's head as that certificate prints it."""
    before_after: BeforeAfter | None


class Register(Record):
    kind: Literal["register"] = "register"
    as_of: date
    head: str
    entries: int
    requests: list[RequestRecord]
    consents: list[ConsentRecord]
    models: list[ModelRecord]
    certificates: list[CertificateRecord]
    in_table: int
    """People who are served and had rows in the table at the last certificate."""
    returned: int
    """People whose rows had been gone, and were there again at the last certificate."""
    provenance: Provenance
    """In place of the hashes of a plan and of outputs, it has the head."""

    @property
    def counts(self) -> Counter[RequestState]:
        return Counter(each.state for each in self.requests)

    @property
    def open(self) -> list[RequestRecord]:
        """The most urgent first."""
        return sorted((each for each in self.requests if each.waiting), key=lambda each: each.due)

    @property
    def certificate(self) -> None:
        """It judges no file itself."""

    @property
    def starting_weights(self) -> None:
        """Nor does it train any."""

    def __repr_args__(self) -> Iterator[tuple[str | None, object]]:
        yield from self.counts.items()

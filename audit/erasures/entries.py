"""The entries of a ledger, in format 1. They are stored, so no field may change."""

from datetime import date, datetime
from typing import Annotated, Literal, NamedTuple

from pydantic import Field, JsonValue, TypeAdapter

from audit.storage.person_results import PersonResult
from reports.findings import Basis, BeforeAfter, Part, People, Verdict


class Alias(NamedTuple):
    """Keyed hashes of one id in three forms, so that `data.similar_ids` may change later."""

    canonical: str
    exact: str
    loose: str

    def key(self, exact: bool) -> str:
        return self.exact if exact else self.canonical


def logged_now() -> datetime:
    return datetime.now().astimezone().replace(microsecond=0)


class _Entry(Part):
    logged: datetime
    """With the offset of the machine's own time, in which deadlines run."""
    exact_ids: bool
    """Whether ids that differ in case or zeros counted as different people."""
    sample: list[str] = Field(default_factory=list)
    """The start of a few keyed hashes of the table's ids, by which to know that table again."""
    lookalikes: list[str] = Field(default_factory=list)
    """Keyed hashes of ids and rows like those of someone who asked, and known to be another's."""

    @property
    def day(self) -> date:
        return self.logged.date()


class Requested(_Entry):
    kind: Literal["request"] = "request"
    reference: str
    received: date
    due: date
    people: list[Alias]
    """The table of that day, or an earlier entry, had these ids."""
    rows: list[dict[str, int]] = Field(default_factory=list)
    """For each of `people`, keyed hashes of their rows, with how many equal rows others had."""
    never_in_data: list[Alias] = Field(default_factory=list)
    """By the operator's word."""


class Consented(_Entry):
    kind: Literal["consent"] = "consent"
    reference: str
    received: date
    people: list[Alias]


class _OfModel(_Entry):
    covers: int
    """The ledger had so many entries when the work began. Later requests are not served by it."""
    model_sha256: str
    parts: list[str] = Field(default_factory=list)
    """The SHA-256 of each file of weights, where the model is a folder."""
    path: str
    """From the ledger's folder."""
    method: str


class Made(_OfModel):
    kind: Literal["model"] = "model"
    action: Literal["train", "unlearn"]
    input_sha256: str | None
    """Null for a model that was trained from the start."""
    train_rows: int | None = None
    train_ids: str | None = None
    """One keyed hash of all the ids of those rows."""
    method_code: str
    settings: dict[str, JsonValue] | None
    """Of a built-in method."""
    epsilon: float = 0
    delta: float = 0
    """With ε, what this model took of a budget that adds up."""


class Certified(_OfModel):
    kind: Literal["certificate"] = "certificate"
    verdict: Verdict
    basis: Basis
    plan_sha256: str
    people: People
    usual: PersonResult
    """The result of everyone who is not under `others`."""
    others: dict[PersonResult, list[str]]
    left_table: list[str]
    """Those who have no row now, and had one at the certificate before or when they asked."""
    entered_table: list[str]
    """The reverse."""
    before_after: BeforeAfter | None = None


Entry = Requested | Consented | Made | Certified
ENTRY: TypeAdapter[Entry] = TypeAdapter(Annotated[Entry, Field(discriminator="kind")])

"""What every certificate says of its file, whatever the verdict rests on."""

from typing import Literal, Self

from pydantic import Field, NonNegativeInt, model_validator

from reports.findings.filing import RequestFacts
from reports.findings.terms import Part, Reason, Verdict

Basis = Literal["replay", "receipt", "tests"]


class People(Part):
    """The result by people. Where the data has no ids, each row counts as one."""

    requested: NonNegativeInt
    cleared: NonNegativeInt
    """A proof covers them; or a test could see them, and the file is as if it never had."""
    remembered: NonNegativeInt
    untestable: NonNegativeInt
    """Nothing that was done could have shown them, or their id is unknown."""

    @property
    def undecided(self) -> int:
        """The others: a trace of them could have shown, and the evidence settles nothing."""
        return self.requested - self.cleared - self.remembered - self.untestable

    @property
    def are_all_cleared(self) -> bool:
        return 0 < self.cleared == self.requested

    @model_validator(mode="after")
    def _add_up(self) -> Self:
        if self.undecided < 0:
            raise ValueError("more people have a result than were requested")
        return self


class JudgedFile(Part):
    model_name: str
    model_sha256: str
    verdict: Verdict
    reasons: list[Reason]
    basis: Basis = "tests"
    """What the verdict rests on."""
    people: People | None = None
    """Null in format 1, which tested only the request as a whole."""
    requests: list[RequestFacts] = Field(default_factory=list)
    """The ledger's open requests. Empty without a ledger."""
    ledger_head: str | None = None
    """The hash of the ledger's last entry before this certificate."""

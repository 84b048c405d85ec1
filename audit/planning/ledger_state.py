"""What a ledger means for one plan: who is to be forgotten, in which steps, and at what budget."""

from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from math import ceil, exp
from pathlib import Path
from typing import Literal, Self

import numpy as np

from audit.bounds.betting import runs_needed
from audit.common import limits
from audit.common.errors import Faults, InputError
from audit.config.audit_file import ledger_path, validated
from audit.config.settings import AuditFile, AuditSettings, LearnerSettings
from audit.data.dataset import Dataset
from audit.data.request import Asked
from audit.data.requested import RequestedPerson
from audit.data.split import Split
from audit.erasures import store
from audit.erasures.book import Book, Descent
from audit.erasures.entries import Made
from audit.erasures.matching import Table
from audit.jobs.lineage import Step
from audit.jobs.method_spec import MethodSpec
from audit.model_files.folders import model_sha256
from audit.planning.starting_weights.declared_files import DeclaredFiles
from reports.findings import Claim, Criteria, RequestFacts
from unlearners import METHODS

_CONFIDENCE_STEPS = 1_000_000


@dataclass(frozen=True)
class Work:
    """What a plan is for."""

    action: Literal["train", "unlearn", "certify", "audit"] = "audit"
    model: Path | None = None
    """The one to unlearn from, or to judge."""
    head: str | None = None
    """Of the ledger as it was then, to repeat earlier work."""


@dataclass(frozen=True)
class LedgerState:
    book: Book
    work: Work
    exact: bool
    sample: list[str]
    lookalikes: list[str]
    people: list[RequestedPerson]
    model_sha256: str | None
    descent: Descent | None
    """Of the work's model, where the method starts from a model."""
    keeps_split: bool

    @classmethod
    def of(
        cls, data: Dataset, settings: AuditFile, base: Path, work: Work, spec: MethodSpec | None
    ) -> Self:
        path, table = ledger_path(settings, base), Table(data, settings, base)
        chain = store.read(path, may_be_new=work.action == "train")
        book = Book(path, chain.up_to(work.head) if work.head else chain)
        sha256 = model_sha256(work.model) if work.model and work.model.exists() else None
        continues = spec and spec.method.reads_model and not spec.is_control
        descent = book.descent(sha256) if sha256 and continues else None
        keeps_split = bool(descent and spec and spec.method.training is not None)
        found = table.match(book)
        seen = table.exact, table.sample, found.lookalikes, found.people
        return cls(book, work, *seen, sha256, descent, keeps_split)

    @cached_property
    def asked_at(self) -> dict[str, int]:
        return {key: asks[0].number for key, asks in self.book.people(self.exact).items()}

    @property
    def open_requests(self) -> list[RequestFacts]:
        return [
            RequestFacts(
                reference=e.reference, received=e.received, due=e.due, people=len(e.people)
            )
            for number, e in self.book.requests.items()
            if any(ask.is_open for ask in self.book.asks[number])
        ]

    def asked(self, rows: int) -> Asked:
        """No training learns those who had asked by the time that it began."""
        since = self.descent.trained_at if self.descent else 0
        since = len(self.book) if self.work.action == "train" else since
        numbers = self._numbers(rows)
        return Asked(numbers > since, (numbers > 0) & (numbers <= since), self.keeps_split)

    def steps(self, spec: MethodSpec, split: Split, rows: int) -> tuple[Step, ...]:
        """Empty unless the model is unlearned more than once. The last step is `spec`'s."""
        if not (earlier := self._earlier_steps):
            return ()
        numbers = self._numbers(rows)[split.train[split.forgotten]]
        places = np.searchsorted([each.covers for each in earlier], numbers)
        specs = [*(_spec_of(each, spec) for each in earlier), spec]
        return tuple(
            Step(each, tuple(np.flatnonzero(places == place).tolist()))
            for place, each in enumerate(specs)
        )

    @property
    def audit_number(self) -> int:
        """How often the judged model has been unlearned in a row, as far as the ledger knows."""
        is_in_a_row = self.work.action == "certify" and not self.keeps_split
        return len(self.descent.steps) if self.descent and is_in_a_row else 0

    def criteria(self, criteria: Criteria, audit: AuditSettings) -> Criteria:
        """Audit t of a row spends 1/(t(t + 1)) of the error rate. These shares add up to 1."""
        if not (t := self.audit_number):
            return criteria
        share = round((1 - criteria.confidence) / (t * (t + 1)) * _CONFIDENCE_STEPS, 6)
        confidence = 1 - max(1, int(share)) / _CONFIDENCE_STEPS
        needed = runs_needed(criteria.epsilon, criteria.delta, confidence)
        needed = max(needed, ceil(1 / (1 - confidence)))
        if needed > limits.RUNS or (criteria.runs < needed and "runs" in audit.model_fields_set):
            more = f"set audit.runs to {needed:,} or more, or " if needed <= limits.RUNS else ""
            raise InputError(
                f"this is unlearning {t} in a row, whose audit needs a confidence of "
                f"{confidence:g} so that all of them together keep {criteria.confidence:g}; "
                f"{more}retrain the model, which starts a new row"
            )
        changes = {"confidence": confidence, "runs": max(criteria.runs, needed)}
        return criteria.model_copy(update=changes)

    def other_releases(self, spec: MethodSpec) -> list[Made]:
        """The other models from the same training whose guarantees add to this one's."""
        if not (self.descent and spec.method.budget_adds_up):
            return []
        if spec.method.training is None:
            return self._earlier_steps
        own = self.model_sha256 if self.work.action == "certify" else None
        return [
            each
            for each in self.book.made.values()
            if each.input_sha256 == self.descent.origin and each.model_sha256 != own
        ]

    def summed(self, claim: Claim | None, spec: MethodSpec) -> Claim | None:
        """docs/ledger.md has the argument."""
        if not (claim and (others := self.other_releases(spec))):
            return claim
        if any(each.method_code != spec.code for each in others) and claim.declared:
            return None
        epsilon = claim.epsilon + sum(each.epsilon for each in others)
        delta = claim.delta + sum(each.delta for each in others)
        if claim.declared:
            delta = min(1, delta * exp(min(epsilon, 700)))
        accountant = f"{claim.accountant}; summed over {len(others) + 1} releases"
        total = {"epsilon": epsilon, "delta": delta, "accountant": accountant}
        return claim.model_copy(update=total) if epsilon or delta else claim

    def check_starting_weights(self, learner: LearnerSettings, base: Path) -> None:
        named = {"learner.starts_from": learner.starts_from}
        if learner.pretrained and (base / Path(learner.pretrained).expanduser()).exists():
            named["learner.pretrained"] = [Path(learner.pretrained)]
        faults = Faults()
        for key, names in named.items():
            for name in names:
                hashes = [*DeclaredFiles.of([name], base).sha256.values()]
                with suppress(InputError):  # Such a folder is no model that we wrote or judged.
                    hashes.append(model_sha256(base / name.expanduser()))
                if count := max(map(self.book.may_have_seen, hashes)):
                    faults.append(
                        f"{key}: {name} is a model of this ledger whose training did not leave "
                        f"out {count:,} of those who have asked, so whatever starts from it may "
                        "remember them; start from weights that never saw the table"
                    )
        faults.raise_any()

    @property
    def _earlier_steps(self) -> list[Made]:
        if not self.descent or self.keeps_split:
            return []
        return self.descent.steps[: -1 if self.work.action == "certify" else None]

    def _numbers(self, rows: int) -> np.typing.NDArray[np.int64]:
        """For each row, the entry in which its person asked, or 0."""
        numbers = np.zeros(rows, dtype=np.int64)
        for person in self.people:
            numbers[person.rows] = self.asked_at[person.key]
        return numbers


def _spec_of(made: Made, current: MethodSpec) -> MethodSpec:
    """A user's function is known only while the audit file names it."""
    if made.settings is None and made.method_code == current.code:
        return current
    if made.settings is not None and made.method_code in METHODS:
        method = validated(METHODS[made.method_code], made.settings, "methods", made.method)
        if method.training is None:
            return replace(current, name=made.method, method=method, code=made.method_code)
    raise InputError(
        f"the model was unlearned before with {made.method}, and a row that goes on from that with "
        f"{current.name}, or with changed code, cannot be audited as it was made; use retrain"
    )

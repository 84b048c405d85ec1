"""What a ledger's entries add up to: where each request stands, and where each model came from."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from itertools import zip_longest
from pathlib import Path

from audit.erasures.entries import Alias, Certified, Consented, Entry, Made, Requested
from audit.erasures.store import Chain
from audit.storage.person_results import PersonResult


@dataclass(eq=False, slots=True)
class Ask:
    """One person in one request."""

    number: int
    """Of the request's entry."""
    alias: Alias
    is_known: bool
    has_rows: bool
    """When the ledger last looked."""
    rows: dict[str, int]
    """As in the request's entry."""
    served_by: int | None = None
    """The entry of the certificate that cleared them."""
    is_reopened: bool = False
    """A later certificate found them remembered, and none has cleared them since."""
    is_back: bool = False
    """Their rows had left the table, and a later certificate found some there."""
    consented_at: int | None = None

    @property
    def is_open(self) -> bool:
        return self.is_known and self.served_by is None and self.consented_at is None


@dataclass(frozen=True)
class Descent:
    """How the ledger saw a model come about."""

    trained_at: int = 0
    """Its training left out everyone who had asked by this entry."""
    origin: str | None = None
    """The SHA-256 of the model that it all started from."""
    steps: list[Made] = field(default_factory=list)


class Book:
    def __init__(self, path: Path, chain: Chain) -> None:
        self.path, self.chain = path, chain
        self.requests: dict[int, Requested] = {}
        self.asks: dict[int, list[Ask]] = {}
        """By the number of the request's entry."""
        self.consents: dict[int, Consented] = {}
        self.made: dict[int, Made] = {}
        self.certificates: dict[int, Certified] = {}
        self._by_key: dict[bool, dict[str, list[Ask]]] = {False: {}, True: {}}
        self._open: set[Ask] = set()
        for number, entry in enumerate(chain.entries, 1):
            match entry:
                case Requested():
                    self._add_request(number, entry)
                case Consented():
                    self._add_consent(number, entry)
                case Made():
                    self.made[number] = entry
                case Certified():
                    self._add_certificate(number, entry)

    def __len__(self) -> int:
        return len(self.chain.entries)

    @property
    def exact(self) -> bool:
        """How ids were compared at the last entry."""
        return bool(self.chain.entries) and self.chain.entries[-1].exact_ids

    def people(self, exact: bool) -> dict[str, list[Ask]]:
        """Everyone who has asked and has not consented since, by their key."""
        standing = ((key, _standing(asks)) for key, asks in self._by_key[exact].items())
        return {key: asks for key, asks in standing if asks}

    def has_seen(self, alias: Alias, exact: bool) -> bool:
        return any(ask.is_known for ask in self._by_key[exact].get(alias.key(exact), ()))

    @cached_property
    def last_sampled(self) -> Entry | None:
        return next((entry for entry in reversed(self.chain.entries) if entry.sample), None)

    @cached_property
    def lookalikes(self) -> set[str]:
        return {key for entry in self.chain.entries for key in entry.lookalikes}

    def remembered_in(self, sha256: str, exact: bool) -> set[str]:
        """Those with a standing request whom any certificate found remembered in this file."""
        found: set[str] = set()
        for number, entry in self.certificates.items():
            if entry.model_sha256 != sha256 or not entry.people.remembered:
                continue
            results = _unusual_results(entry)
            found.update(
                ask.alias.key(exact)
                for asks in self.asks.values()
                for ask in asks
                if ask.is_known
                and ask.number <= entry.covers
                and (ask.consented_at or number) > entry.covers
                and results.get(ask.alias.key(entry.exact_ids), entry.usual) == "remembered"
            )
        return found & self.people(exact).keys()

    def models(self) -> Iterator[Made | Certified]:
        """In the order of the ledger."""
        return (each for each in self.chain.entries if isinstance(each, Made | Certified))

    def file_of(self, model: Made | Certified) -> Path:
        return self.path.parent / model.path

    def descent(self, model_sha256: str) -> Descent:
        """An input is older than what was made of it, so one pass backwards finds every step."""
        steps: list[Made] = []
        for entry in reversed(list(self.models())):
            if entry.model_sha256 != model_sha256:
                continue
            if isinstance(entry, Made) and entry.input_sha256:
                steps.insert(0, entry)
                model_sha256 = entry.input_sha256
            elif _is_trained_without(entry):
                return Descent(entry.covers, model_sha256, steps)
        return Descent(0, model_sha256, steps)

    def may_have_seen(self, sha256: str) -> int:
        """How many of those who asked were not left out of this model's training.

        It is 0 for a file that the ledger does not know.
        """
        inputs = (each.input_sha256 for each in self.made.values())
        if not (self._entries_of(sha256) or sha256 in inputs):
            return 0
        since = self.trained_at(sha256)
        return sum(
            all(ask.number > since for ask in asks) and any(ask.is_known for ask in asks)
            for asks in self.people(self.exact).values()
        )

    def trained_at(self, sha256: str) -> int:
        """The last entry by which everyone who had asked is known to be left out of this model."""
        entries = self._entries_of(sha256)
        return max((each.covers for each in entries if _is_trained_without(each)), default=0)

    def _entries_of(self, sha256: str) -> list[Made | Certified]:
        models: list[Made | Certified] = [*self.made.values(), *self.certificates.values()]
        return [each for each in models if sha256 in (each.model_sha256, *each.parts)]

    def _add_request(self, number: int, entry: Requested) -> None:
        self.requests[number], self.asks[number] = entry, []
        for aliases, is_known in ((entry.people, True), (entry.never_in_data, False)):
            for alias, rows in zip_longest(aliases, entry.rows if is_known else ()):
                ask = Ask(number, alias, is_known, is_known, rows or {})
                self.asks[number].append(ask)
                for exact, index in self._by_key.items():
                    index.setdefault(alias.key(exact), []).append(ask)
        self._open.update(ask for ask in self.asks[number] if ask.is_known)

    def _add_consent(self, number: int, entry: Consented) -> None:
        self.consents[number] = entry
        for ask in self._asks_of([each.key(entry.exact_ids) for each in entry.people], entry):
            ask.consented_at = number
            self._open.discard(ask)

    def _add_certificate(self, number: int, entry: Certified) -> None:
        self.certificates[number] = entry
        for ask in self._asks_of(entry.left_table, entry):
            ask.has_rows = ask.is_back = False
        for ask in self._asks_of(entry.entered_table, entry):
            ask.has_rows, ask.is_back = True, ask.is_known
            if not ask.is_known:
                ask.is_known = True
                self._open.add(ask)
        results = _unusual_results(entry)
        suspects = self._by_key[entry.exact_ids] if entry.usual == "remembered" else results
        remembered = [key for key in suspects if results.get(key, entry.usual) == "remembered"]
        for ask in self._asks_of(remembered, entry):
            if ask.served_by is not None:
                ask.served_by, ask.is_reopened = None, True
                self._open.add(ask)
        if entry.verdict == "failed":  # Such a file is not put to use, so it serves nobody.
            return
        for ask in [each for each in self._open if each.number <= entry.covers]:
            if results.get(ask.alias.key(entry.exact_ids), entry.usual) == "cleared":
                ask.served_by, ask.is_reopened = number, False
                self._open.remove(ask)

    def _asks_of(self, keys: list[str], entry: Consented | Certified) -> Iterator[Ask]:
        index = self._by_key[entry.exact_ids]
        for key in keys:
            for ask in _standing(index.get(key, [])):
                if isinstance(entry, Consented) or ask.number <= entry.covers:
                    yield ask


def _unusual_results(entry: Certified) -> dict[str, PersonResult]:
    return {key: result for result, keys in entry.others.items() for key in keys}


def _standing(asks: list[Ask]) -> list[Ask]:
    return [ask for ask in asks if ask.consented_at is None]


def _is_trained_without(entry: Made | Certified) -> bool:
    if isinstance(entry, Made):
        return entry.input_sha256 is None
    return entry.verdict == "proven" and entry.method == "retrain"

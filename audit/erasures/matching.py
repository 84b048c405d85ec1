"""Finding the ledger's people in today's table, of whose ids it holds only keyed hashes."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from heapq import nsmallest
from itertools import compress
from pathlib import Path

import numpy as np

from audit.common.errors import InputError, listed
from audit.config.settings import AuditFile
from audit.data.categorical import Indices
from audit.data.dataset import Dataset
from audit.data.people import loose_id
from audit.data.request import Mask
from audit.data.requested import NO_ROWS, RequestedPerson, id_key, rows_by_person
from audit.erasures.book import Ask, Book
from audit.erasures.entries import Alias
from audit.erasures.rows import fingerprints, read_rows
from audit.storage.keyed_hash import Keyer, keyer

_SAMPLE_SIZE, _SAMPLE_DIGITS = 32, 12
_MOST_MARKS, _MARK_DIGITS = 32, 16
_MOST_COPIES = 2
"""A row that more people share says nothing of whose it is."""
_IF_OTHERS = (
    "If these are other people, set forget.accept_not_found = true for one train, unlearn or "
    "certify"
)


def alias_of(name: str, keyed: Keyer) -> Alias:
    return Alias(id_key(name, False, keyed), id_key(name, True, keyed), _loose_key(name, keyed))


def _loose_key(name: str, keyed: Keyer) -> str:
    return keyed(f"similar person {loose_id(name)}")


@dataclass(frozen=True)
class Matched:
    people: list[RequestedPerson]
    lookalikes: list[str]
    """That the ledger does not hold yet."""


@dataclass(frozen=True)
class Table:
    data: Dataset
    settings: AuditFile
    base: Path

    @cached_property
    def names(self) -> list[str]:
        if self.data.ids is None:
            raise InputError("forget.ledger needs data.id, the column that holds the ids")
        return self.data.ids.names

    @property
    def exact(self) -> bool:
        return self.settings.data.similar_ids == "different_people"

    @cached_property
    def _loose_keys(self) -> list[str]:
        keyed = keyer()
        return [_loose_key(name, keyed) for name in self.names]

    @cached_property
    def _exact_keys(self) -> list[str]:
        keyed = keyer()
        return [id_key(name, True, keyed) for name in self.names]

    def _sampled_keys(self, exact: bool) -> list[str]:
        return self._exact_keys if exact else self._loose_keys

    @cached_property
    def sample(self) -> list[str]:
        keys = nsmallest(_SAMPLE_SIZE, self._sampled_keys(self.exact))
        return [key[:_SAMPLE_DIGITS] for key in keys]

    @cached_property
    def _marks(self) -> list[str]:
        """A keyed hash of each row without its id."""
        is_read = self.data.table is not None or self.data.examples or self.data.signature
        data, keyed = self.data if is_read else read_rows(self.settings, self.base), keyer()
        return [keyed(f"row {each}")[:_MARK_DIGITS] for each in fingerprints(data).tolist()]

    def marks_of(self, asking: list[Alias], book: Book) -> dict[str, dict[str, int]]:
        """By each one's key: their rare rows, with how many of each those who never asked have."""
        earlier = [ask.alias for asks in book.asks.values() for ask in asks]
        keys, keyed = {each.key(self.exact) for each in (*earlier, *asking)}, keyer()
        own: dict[str, set[str]] = {}
        of_others = np.ones(len(self.data.inputs), dtype=bool)
        for name, rows in self._similar_to([*earlier, *asking]):
            if (key := id_key(name, self.exact, keyed)) in keys:
                own.setdefault(key, set()).update(self._marks[row] for row in rows)
                of_others[rows] = False
        copies = self._counted(of_others)
        rare = {key: (m for m in marks if copies[m] <= _MOST_COPIES) for key, marks in own.items()}
        return {key: {m: copies[m] for m in nsmallest(_MOST_MARKS, rare[key])} for key in rare}

    def similar_ids(self, asking: list[Alias]) -> dict[str, list[str]]:
        """By loose key, the keys of the table's ids that are like these and are declared others."""
        similar: dict[str, list[str]] = {each.loose: [] for each in asking}
        own = {each.exact for each in asking}
        if self.exact:
            for loose, key in zip(self._loose_keys, self._exact_keys, strict=True):
                if loose in similar and key not in own:
                    similar[loose].append(key)
        return similar

    def check_ids_are_the_same(self, book: Book) -> None:
        """Under new ids everyone would seem erased, and any model would seem made without them."""
        last = book.last_sampled
        if not (last and book.requests) or self.settings.forget.accept_not_found:
            return
        known = set(last.sample)
        if not any(key[:_SAMPLE_DIGITS] in known for key in self._sampled_keys(last.exact_ids)):
            raise InputError(
                f"the table has none of {len(known)} ids that it had at the ledger's last entry, "
                f"so those who asked could not be found in it; its ids look like "
                f"{listed(self.names[:2])}. Set data.id and data.id_pattern as they were. If the "
                "table now holds only other people, set forget.accept_not_found = true this once"
            )

    def match(self, book: Book) -> Matched:
        """Everyone who has asked, but for those who were never in the data and still are not."""
        self.check_ids_are_the_same(book)
        asked, keyed = book.people(self.exact), keyer()
        aliases = [ask.alias for asks in book.asks.values() for ask in asks]
        similar = {ask.alias.loose for asks in asked.values() for ask in asks}
        ever_asked = {each.key(self.exact) for each in aliases}
        of_others = np.ones(len(self.data.inputs), dtype=bool)
        consented = {each.key(self.exact) for e in book.consents.values() for each in e.people}
        found: dict[str, tuple[str, Indices]] = {}
        doubtful = []
        for name, rows in self._similar_to(aliases):
            key = id_key(name, self.exact, keyed)
            of_others[rows] = key not in ever_asked
            if key in asked:
                found[key] = name, np.union1d(found[key][1], rows) if key in found else rows
            elif not (self.exact or key in consented) and _loose_key(name, keyed) in similar:
                doubtful.append(name)
        if doubtful:
            raise InputError(
                f"the table has the id {listed(doubtful, 20)}, which differs only in punctuation, "
                "accents or zeros from one in the ledger. If that is the same person, log a "
                "request for this spelling too. If not, set data.similar_ids = "
                '"different_people"'
            )
        people = [
            RequestedPerson(
                key,
                found[key][0] if key in found else None,
                found[key][1] if key in found else NO_ROWS,
                is_known=True,
                is_exact=self.exact,
                is_earlier=all(ask.served_by is not None for ask in asks),
            )
            for key, asks in asked.items()
            if key in found or any(ask.is_known for ask in asks)
        ]
        lookalikes = {
            *self._check_spellings(people, asked, ever_asked | book.lookalikes),
            *self._check_rows(people, asked, of_others, book.lookalikes),
        }
        return Matched(people, sorted(lookalikes))

    def _check_spellings(
        self, people: list[RequestedPerson], asked: dict[str, list[Ask]], settled: set[str]
    ) -> set[str]:
        """A similar id is another's if it was seen beside the requested one, not in its place."""
        aliases = {each.key: asked[each.key][0].alias for each in people}
        similar = self.similar_ids(list(aliases.values()))
        erased = (aliases[each.key] for each in people if not len(each.rows))
        suspects = {key for alias in erased for key in similar[alias.loose]} - settled
        if suspects and not self.settings.forget.accept_not_found:
            names = (n for n, k in zip(self.names, self._exact_keys, strict=True) if k in suspects)
            raise InputError(
                f"the table has the new id {listed(names, 20)} in place of a similar one that "
                "asked for erasure, as when a program drops leading zeros. Restore the ids as they "
                f"were written, or log a request for this spelling too. {_IF_OTHERS}"
            )
        return {key for keys in similar.values() for key in keys} - settled

    def _check_rows(
        self,
        people: list[RequestedPerson],
        asked: dict[str, list[Ask]],
        of_others: Mask,
        settled: set[str],
    ) -> set[str]:
        """Rows whose id was overwritten would seem erased, and would still be trained on."""
        lost: dict[str, int] = {}
        for person in people:
            then = {mark: n for ask in asked[person.key] for mark, n in ask.rows.items()}
            gone = then.keys() - {self._marks[row] for row in person.rows} if then else set()
            lost |= {mark: then[mark] for mark in gone - settled}
        copies = self._counted(of_others) if lost else Counter()
        moved = {mark for mark, count in lost.items() if copies[mark] > count}
        if moved and not self.settings.forget.accept_not_found:
            rows = [row for row in np.flatnonzero(of_others) if self._marks[row] in moved]
            names = (self.names[place] for place in np.unique(self.data.people[rows]))
            raise InputError(
                "rows of someone who asked for erasure are still in the table, under the id "
                f"{listed(names, 20)}. A new id erases nothing: delete the rows, or log a request "
                f"for that id too. {_IF_OTHERS}"
            )
        return moved

    def _similar_to(self, aliases: list[Alias]) -> Iterator[tuple[str, Indices]]:
        similar = {each.loose for each in aliases}
        places = [place for place, key in enumerate(self._loose_keys) if key in similar]
        return rows_by_person(self.data, np.isin(self.data.people, places))

    def _counted(self, rows: Mask) -> Counter[str]:
        return Counter(compress(self._marks, rows.tolist()))

"""Finding the ledger's people in today's table, of whose ids it holds only keyed hashes."""

from dataclasses import dataclass
from functools import cached_property
from heapq import nsmallest

import numpy as np

from audit.common.errors import InputError, listed
from audit.config.settings import AuditFile
from audit.data.categorical import Indices
from audit.data.dataset import Dataset
from audit.data.people import loose_id
from audit.data.requested import NO_ROWS, RequestedPerson, id_key, rows_by_person
from audit.erasures.book import Book
from audit.erasures.entries import Alias
from audit.storage.keyed_hash import Keyer, keyer

_SAMPLE_SIZE, _SAMPLE_DIGITS = 32, 12


def alias_of(name: str, keyed: Keyer) -> Alias:
    return Alias(id_key(name, False, keyed), id_key(name, True, keyed), _loose_key(name, keyed))


def _loose_key(name: str, keyed: Keyer) -> str:
    return keyed(f"similar person {loose_id(name)}")


@dataclass(frozen=True)
class Table:
    data: Dataset
    settings: AuditFile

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
    def sample(self) -> list[str]:
        return [key[:_SAMPLE_DIGITS] for key in nsmallest(_SAMPLE_SIZE, self._loose_keys)]

    def check_ids_are_the_same(self, book: Book) -> None:
        """Under new ids everyone would seem erased, and any model would seem made without them."""
        known = set(book.sample)
        if not (known and book.requests) or self.settings.forget.accept_not_found:
            return
        if not any(key[:_SAMPLE_DIGITS] in known for key in self._loose_keys):
            raise InputError(
                f"the table has none of {len(known)} ids that it had at the ledger's last entry, "
                f"so those who asked could not be found in it; its ids look like "
                f"{listed(self.names[:2])}. Set data.id and data.id_pattern as they were. If the "
                "table now holds only other people, set forget.accept_not_found = true this once"
            )

    def people(self, book: Book) -> list[RequestedPerson]:
        """Everyone who has asked, but for those who were never in the data and still are not."""
        self.check_ids_are_the_same(book)
        asked, keyed = book.people(self.exact), keyer()
        similar = {ask.alias.loose for asks in asked.values() for ask in asks}
        places = [place for place, key in enumerate(self._loose_keys) if key in similar]
        consented = {each.key(self.exact) for e in book.consents.values() for each in e.people}
        found: dict[str, tuple[str, Indices]] = {}
        doubtful = []
        for name, rows in rows_by_person(self.data, np.isin(self.data.people, places)):
            if (key := id_key(name, self.exact, keyed)) in asked:
                found[key] = name, np.union1d(found[key][1], rows) if key in found else rows
            elif not (self.exact or key in consented):
                doubtful.append(name)
        if doubtful:
            raise InputError(
                f"the table has the id {listed(doubtful, 20)}, which differs only in punctuation, "
                "accents or zeros from one in the ledger. If that is the same person, log a "
                "request for this spelling too. If not, set data.similar_ids = "
                '"different_people"'
            )
        return [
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

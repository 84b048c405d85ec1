"""Turning a list of ids into entries: a request for erasure, or new consent."""

from dataclasses import dataclass
from datetime import date
from typing import Any

from audit.common.errors import Faults, InputError, listed
from audit.data.categorical import normalised
from audit.data.ids import canonical_id
from audit.data.people import People
from audit.data.request import IdList, match_ids
from audit.erasures.book import Book
from audit.erasures.deadlines import due_date
from audit.erasures.entries import Alias, Consented, Requested, logged_now
from audit.erasures.matching import Table, alias_of
from audit.storage.keyed_hash import keyer

_TELLING_LENGTH = 5
"""A shorter id inside a reference is likely a coincidence, as 12 in DSR-12."""
_IF_ABSENT = (
    "If their rows are already erased, log the request against a copy of the table that has "
    "them. If they never had any, add --never-in-data"
)


@dataclass(frozen=True)
class Letter:
    """What was received under one reference."""

    reference: str
    received: date
    ids: list[str]


def requests(letters: list[Letter], table: Table, book: Book, absent: bool) -> list[Requested]:
    """With `absent`, ids that neither the table nor the ledger has were never in the data."""
    table.check_ids_are_the_same(book)
    people, keyed = People(table.names, table.settings.data), keyer()
    spellings = {name: people.spelt(people.named(name)) for e in letters for name in e.ids}
    aliases = {
        name: [alias_of(each, keyed) for each in found or [name]]
        for name, found in spellings.items()
    }
    real = {
        name
        for name, found in spellings.items()
        if found or book.has_seen(aliases[name][0], table.exact)
    }
    logged = {entry.reference: entry for entry in book.requests.values()}
    fresh = _not_logged(letters, logged, aliases, table.exact)
    unsure = [name for e in fresh for name in e.ids if spellings[name] or name not in real]
    if unsure:
        match_ids(IdList("--ids", unsure, None, absent, _IF_ABSENT), unsure, people)
    known = [_once([name for name in e.ids if name in real], aliases, table.exact) for e in fresh]
    asking = [alias for each in known for alias in each]
    marks = table.marks_of(asking, book)
    # Only an id that the table still has shows that a similar one is someone else's.
    similar = table.similar_ids([each for each in asking if each.key(table.exact) in marks])
    return [
        Requested(
            **_common(letter, table, letter is fresh[-1]),
            lookalikes=[key for alias in own for key in similar.get(alias.loose, ())],
            due=due_date(letter.received),
            people=own,
            rows=[marks.get(alias.key(table.exact), {}) for alias in own],
            never_in_data=_once([n for n in letter.ids if n not in real], aliases, table.exact),
        )
        for letter, own in zip(fresh, known, strict=True)
    ]


def consents(letters: list[Letter], table: Table, book: Book) -> list[Consented]:
    keyed, asked = keyer(), book.people(table.exact)
    aliases = {name: [alias_of(name, keyed)] for letter in letters for name in letter.ids}
    logged = {entry.reference: entry for entry in book.consents.values()}
    fresh = _not_logged(letters, logged, aliases, table.exact)
    names = [name for letter in fresh for name in letter.ids]
    if strangers := [name for name in names if aliases[name][0].key(table.exact) not in asked]:
        raise InputError(
            f"--ids: the ledger holds no standing request of {listed(strangers, 20)}, so there is "
            "none for consent to end; write each id as the table had it"
        )
    for letter in fresh:
        asks = (ask for name in letter.ids for ask in asked[aliases[name][0].key(table.exact)])
        if (latest := max(book.requests[ask.number].received for ask in asks)) > letter.received:
            raise InputError(
                f"--received {letter.received} is before the request of {latest}; only later "
                "consent ends a request"
            )
    return [
        Consented(**_common(letter, table, False), people=_once(letter.ids, aliases, table.exact))
        for letter in fresh
    ]


def _not_logged(
    letters: list[Letter],
    logged: dict[str, Requested] | dict[str, Consented],
    aliases: dict[str, list[Alias]],
    exact: bool,
) -> list[Letter]:
    """The same command can be run again, as after a crash, and then changes nothing."""
    faults = Faults()
    for letter in letters:
        if named := [name for name in letter.ids if _shows(letter.reference, name)]:
            faults.append(
                f"--reference {letter.reference!r} holds the id {listed(named)}, and references "
                "are stored and printed as they are; use one that names nobody"
            )
        if entry := logged.get(letter.reference):
            absent = entry.never_in_data if isinstance(entry, Requested) else []
            stored = {each.key(exact) for each in (*entry.people, *absent)}
            given = {aliases[name][0].key(exact) for name in letter.ids}
            if (stored, entry.received) != (given, letter.received):
                faults.append(
                    f"--reference {letter.reference!r} is in the ledger already, as received on "
                    f"{entry.received}, with other ids or another date; use a new reference"
                )
    del faults[20:]
    faults.raise_any()
    return [letter for letter in letters if letter.reference not in logged]


def _shows(reference: str, name: str) -> bool:
    text, forms = canonical_id(reference), (canonical_id(name), normalised(name))
    return forms[0] == text or any(len(form) >= _TELLING_LENGTH and form in text for form in forms)


def _once(names: list[str], aliases: dict[str, list[Alias]], exact: bool) -> list[Alias]:
    return list({each.key(exact): each for name in names for each in aliases[name]}.values())


def _common(letter: Letter, table: Table, with_sample: bool) -> dict[str, Any]:
    return {
        "logged": logged_now(),
        "exact_ids": table.exact,
        "sample": table.sample if with_sample else [],
        "reference": letter.reference,
        "received": letter.received,
    }

"""Logging a request for erasure in the ledger."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, datetime
from os import PathLike
from pathlib import Path

import pandas as pd
from pydantic import TypeAdapter, ValidationError

from audit.common.errors import InputError
from audit.common.files import Location
from audit.config.audit_file import Source, ledger_path, open_settings
from audit.data.ids import id_texts
from audit.data.people import People
from audit.data.readers.lists import read_ids
from audit.erasures import intake, store
from audit.erasures.book import Book
from audit.erasures.entries import Entry
from audit.erasures.intake import Letter
from audit.erasures.matching import Table
from audit.erasures.rows import read_rows
from reports.findings.filing import Words

_REFERENCE = TypeAdapter[str](Words)


@dataclass(frozen=True)
class Logged:
    ledger: Path
    is_new: bool
    """Whether this call started the ledger."""
    entries: int
    """That were added. None is where the ledger had them all."""
    people: int
    never_in_data: int
    due: date | None
    """The earliest; None for consent, and where nothing was added."""
    head: str


def request(
    settings: Source,
    ids: Location | Sequence[str | int],
    *,
    reference: str | Sequence[str],
    received: date | str | Sequence[date | str],
    never_in_data: bool = False,
    consent: bool = False,
) -> Logged:
    """Log a request for erasure in `forget.ledger`, before its rows leave the table.

    The request is logged whole or not at all. Logging it again changes nothing.

    Args:
        settings: As for `run`.
        ids: A file of ids, as for `forget.ids`, or a list of them.
        reference: The request's own, in 1 to 200 characters that name nobody. To log many
            requests at once, a list with one for each id.
        received: The date from which the month runs, as YYYY-MM-DD; or likewise a list.
        never_in_data: Declares that the ids which the table has not never had any rows.
        consent: Logs new consent in place of a request. These people's rows may be used again.

    Returns:
        What was added, when it is due, and the ledger's new head.

    Raises:
        InputError: An id, the reference or the date is unfit, or the ledger cannot be trusted.
    """
    if consent and never_in_data:
        raise InputError("--never-in-data describes a request, not consent; give one of the two")
    chosen, base = open_settings(settings)
    path = ledger_path(chosen, base)
    table = Table(read_rows(chosen, base), chosen, base)
    letters = _letters(_names(ids, table), reference, received)
    added: list[Entry] = []

    def entries(chain: store.Chain) -> list[Entry]:
        book = Book(path, chain)
        if consent:
            added.extend(intake.consents(letters, table, book))
        else:
            added.extend(intake.requests(letters, table, book, never_in_data))
        return added

    if not path.exists():  # So that a faulty first request leaves no empty ledger.
        entries(store.read(path, may_be_new=True))
        added.clear()
    chain = store.append(path, entries)
    asked = [each for each in added if each.kind == "request"]
    return Logged(
        ledger=path,
        is_new=len(chain.entries) == len(added),
        entries=len(added),
        people=sum(len(e.people) for e in added if e.kind == "request" or e.kind == "consent"),
        never_in_data=sum(len(each.never_in_data) for each in asked),
        due=min((each.due for each in asked), default=None),
        head=chain.head,
    )


def _names(ids: Location | Sequence[str | int], table: Table) -> list[str]:
    data, people = table.settings.data, People(table.names, table.settings.data)
    if isinstance(ids, str | PathLike):
        encoding = table.settings.forget.encoding or data.encoding
        ids = read_ids(Path(ids).expanduser(), str(data.id), people, encoding)
    names = id_texts(pd.Series(list(ids), dtype=object), "--ids")
    if names.empty or names.isna().any() or not names.str.strip().all():
        raise InputError("ids is empty or has a gap; give an id for each person")
    return list(names)


def _letters(names: list[str], reference: object, received: object) -> list[Letter]:
    references = _for_each(reference, names, "reference")
    dates = _for_each(received, names, "received")
    days = {given: _day(given) for given in set(dates)}
    letters: dict[str, Letter] = {}
    for name, given, when in zip(names, references, dates, strict=True):
        try:
            text = _REFERENCE.validate_python(given)
        except ValidationError:
            raise InputError(f"--reference {given!r:.60}: give 1 to 200 characters") from None
        letter = letters.setdefault(text, Letter(text, days[when], []))
        if letter.received != days[when]:
            raise InputError(f"the reference {text!r} has two dates of receipt; give it one")
        letter.ids.append(name)
    return list(letters.values())


def _for_each(given: object, names: list[str], what: str) -> list[object]:
    if not pd.api.types.is_list_like(given):
        return [given] * len(names)
    if len(values := list(given)) != len(names):  # type: ignore[call-overload]
        raise InputError(f"{what} has {len(values):,} values for {len(names):,} ids; give one each")
    return list(values)


def _day(given: object) -> date:
    try:
        day = given if isinstance(given, date) else date.fromisoformat(str(given).strip())
    except ValueError:
        raise InputError(f"--received {given!r:.60} is no date; write it as YYYY-MM-DD") from None
    day = day.date() if isinstance(day, datetime) else day
    if not day <= date.today():
        raise InputError(f"--received {day} is not today or earlier; give the day the request came")
    return day

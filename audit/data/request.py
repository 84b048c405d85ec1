"""The rows that a request names, and those of earlier deletions."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from audit.common.errors import Faults, InputError, listed
from audit.config.settings import AuditFile
from audit.data.dataset import Dataset
from audit.data.ids import canonical_id, id_texts
from audit.data.people import People, is_zeroed
from audit.data.readers.lists import read_ids

Mask = NDArray[np.bool_]

_MOST_NAMED = 20
_IF_ABSENT = "If these people have no rows in the data, set {} = true"
_BROKEN_CELL = re.compile(r"#+|#N/?[AV]|#[A-Z/0]+[!?]")


@dataclass(frozen=True)
class Named:
    rows: Mask
    """Empty for a request by class, by client or at random."""
    deleted: Mask
    not_found: list[str]
    """Of `forget.ids`, where the audit file accepts that."""
    deleted_not_found: list[str] = field(default_factory=list)
    """Of `data.deleted`, likewise."""


@dataclass(frozen=True)
class IdList:
    key: str
    ids: list[str] | Path | None
    encoding: str | None
    accepted: bool
    if_absent: str
    """The remedy for an id that the data has not."""


@dataclass(frozen=True)
class Asked:
    """The rows of a ledger's people."""

    rows: Mask
    """To be forgotten."""
    deleted: Mask
    """Never learnt."""
    keeps_split: bool
    """Whether they stay on their side of our own split, as a proof about the training needs."""


def named_rows(data: Dataset, settings: AuditFile, base: Path) -> Named:
    forget, given, count = settings.forget, settings.data, len(data.inputs)
    if beyond := [row for row in forget.rows or () if row >= count]:
        raise InputError(
            f"forget.rows: there is no row {listed(beyond)}; rows count from 0 to {count - 1}"
        )
    people = People(data.ids.names if data.ids else [], given)
    earlier = IdList(
        "data.deleted",
        given.deleted,
        given.encoding,
        given.accept_deleted_not_found,
        _IF_ABSENT.format("data.accept_deleted_not_found"),
    )
    asked = IdList(
        "forget.ids",
        forget.ids,
        forget.encoding or given.encoding,
        forget.accept_not_found or forget.already_erased,
        _IF_ABSENT.format("forget.accept_not_found"),
    )
    deleted, deleted_not_found = _rows_of(earlier, data, people, base)
    rows, not_found = _rows_of(asked, data, people, base)
    if forget.ids and not rows.any() and not forget.already_erased:
        raise InputError(
            f"{_absent('forget.ids', not_found, people)}. If their rows have left the table, set "
            "forget.already_erased = true"
        )
    if forget.random and given.similar_ids is None:
        spellings = (people.named(name) for name in people.names)
        _check_whole("forget.random", (each for each in spellings if len(each) > 1), set(), people)
    if forget.clients and data.clients:
        id_texts(pd.Series(forget.clients), "forget.clients")
        clients = People(data.clients.names, given)
        leaving = data.clients.find(forget.clients, "forget.clients")
        if not clients.exact:
            similar = map(clients.similar, clients.spelt(leaving))
            _check_whole("forget.clients", similar, set(leaving), clients)
    rows[forget.rows or []] = True
    if (both := rows & deleted).any():
        raise InputError(
            "the request names someone who is in data.deleted, "
            f"{listed(people.spelt(np.unique(data.people[both])))}; list them in one only"
        )
    return Named(rows, deleted, not_found, deleted_not_found)


def _rows_of(given: IdList, data: Dataset, people: People, base: Path) -> tuple[Mask, list[str]]:
    """The rows of these people, and the ids that the data has not."""
    wanted, column = given.ids, people.settings.id
    if not wanted:
        return np.zeros(len(data.inputs), dtype=bool), []
    if data.ids is None or column is None:
        raise InputError(f"{given.key} needs data.id, the column that holds the ids")
    if isinstance(wanted, Path):
        wanted = read_ids(base / wanted.expanduser(), column, people, given.encoding)
    found, missing = match_ids(given, wanted, people)
    return np.isin(data.ids.codes, list(found)), missing


def match_ids(given: IdList, wanted: list[str], people: People) -> tuple[set[int], list[str]]:
    """The places of these people, and the ids that the data has not."""
    id_texts(pd.Series(wanted), given.key)
    found = {place for name in wanted for place in people.named(name)}
    missing = {canonical_id(name, people.exact): name for name in wanted if not people.named(name)}
    faults = Faults(_not_found(given, list(missing.values()), people))
    if not people.exact:
        written = {canonical_id(name, exact=True) for name in wanted}
        sure = {
            place
            for place in found
            if len(people.named(people.names[place])) == 1
            or canonical_id(people.names[place], exact=True) in written
        }
        with faults.gathered():
            _check_whole(given.key, map(people.similar, people.spelt(sorted(found))), sure, people)
    faults.raise_any()
    return found, list(missing.values())


def _not_found(given: IdList, missing: list[str], people: People) -> Iterable[str]:
    """Only an id that resembles none of the data can be accepted as absent."""
    lost = [name for name in missing if is_zeroed(name) or _BROKEN_CELL.fullmatch(name)]
    near = {name: places[0] for name in missing if (places := people.near(name))}
    if lost:
        yield (
            f"{given.key}: the data has no id {listed(lost, _MOST_NAMED)}, which a spreadsheet "
            "seems to have rounded or lost. Export the ids again from their source, as text"
        )
    if near:
        yield (
            f"{given.key}: the data has no id {listed(near, _MOST_NAMED)}; it has "
            f"{listed(people.spelt(near.values()), _MOST_NAMED)}. Write each as the data does, "
            "alone in its cell, or remove it if it is a title or someone else"
        )
    explained = {*lost, *near}
    if not given.accepted and (absent := [name for name in missing if name not in explained]):
        yield (
            f"{_absent(given.key, absent, people)}. Correct each, or remove it if it is a heading. "
            f"{given.if_absent}"
        )


def _absent(key: str, names: list[str], people: People) -> str:
    return (
        f"{key}: the data has no id {listed(names, _MOST_NAMED)}; its ids look like "
        f"{listed(people.names[:2])}"
    )


def _check_whole(key: str, groups: Iterable[list[int]], sure: set[int], people: People) -> None:
    """Of ids that may be one person, all or none must be named."""
    split = dict.fromkeys(tuple(group) for group in groups if not sure.issuperset(group))
    if not split:
        return
    shown = "; ".join(listed(people.spelt(group)) for group in list(split)[:_MOST_NAMED])
    more = f"; and {len(split) - _MOST_NAMED:,} more" if len(split) > _MOST_NAMED else ""
    merging = all(len(people.named(people.names[group[0]])) == len(group) for group in split)
    remedy = 'set data.similar_ids = "same_person"' if merging else "list every spelling"
    raise InputError(
        f"{key}: the data has ids that may be one person spelt in several ways: {shown}{more}. "
        f"If so, {remedy}, or spell them alike in the data. If not, set data.similar_ids = "
        '"different_people"'
    )

"""The people whom a request concerns, one by one."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from audit.config.settings import DataSettings
from audit.data.categorical import Indices
from audit.data.dataset import Dataset
from audit.data.ids import canonical_id
from audit.data.request import Mask, Named
from audit.storage.keyed_hash import Keyer, keyer


@dataclass(frozen=True)
class RequestedPerson:
    key: str
    """The keyed hash of the canonical id, or of the row's number where the data has no ids."""
    name: str | None
    """The id as the table has it, or None if no row is left. Private."""
    rows: Indices
    """Their rows that the request covers, on any side of the split. May be empty."""
    is_known: bool
    """Whether the table or the ledger has seen this id. If not, it may be mistyped."""
    is_earlier: bool
    """Of a request that was served before, and is only checked again."""
    is_exact: bool = False
    """Whether the key is of the id as written, as under `similar_ids = "different_people"`."""
    has_other_rows: bool = False
    """Whether rows of theirs stay, as after a request by row, by client or by class."""


def person_key(name: str, settings: DataSettings) -> str:
    """All spellings that the settings take for one person have the same key."""
    return id_key(name, settings.similar_ids == "different_people", keyer())


def id_key(name: str, exact: bool, keyed: Keyer) -> str:
    return keyed(f"person {canonical_id(name, exact)}")


def requested_people(
    data: Dataset, named: Named, covered: Mask, settings: DataSettings
) -> list[RequestedPerson]:
    """Those of this request, then those of earlier ones. Nobody is listed twice."""
    exact, keyed = settings.similar_ids == "different_people", keyer()
    found: dict[str, RequestedPerson] = {}
    of_staying = np.isin(data.people, data.people[~(covered | named.deleted)])
    for rows, absent, is_earlier in (
        (covered & ~named.deleted, named.not_found, False),
        (named.deleted, named.deleted_not_found, True),
    ):
        for name, own in rows_by_person(data, rows):
            key = id_key(name, exact, keyed)
            if key in found:  # A second spelling.
                own = np.union1d(found[key].rows, own)
            stays = bool(of_staying[own].any())
            found[key] = RequestedPerson(key, name, own, True, is_earlier, exact, stays)
        for key in (id_key(name, exact, keyed) for name in absent):
            found.setdefault(key, RequestedPerson(key, None, NO_ROWS, False, is_earlier, exact))
    return list(found.values())


NO_ROWS: Indices = np.zeros(0, dtype=np.int64)


def rows_by_person(data: Dataset, among: Mask) -> Iterator[tuple[str, Indices]]:
    rows = np.flatnonzero(among)
    for code, places in pd.Series(rows).groupby(data.people[rows]).indices.items():
        yield (data.ids.names[int(str(code))] if data.ids else str(code)), rows[places]

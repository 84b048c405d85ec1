"""Each requested person's own result. It is private, so it stays in the cache.

It is kept under keyed hashes, which outlive a purge so that a notice can still be written. The
table with names, for the operator, is purged.
"""

import csv
import io
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, Protocol

from pydantic import TypeAdapter

from audit.common.hashing import digest
from audit.storage.files import place
from audit.storage.private_cache import PEOPLE, write_private
from reports.exports import inert
from reports.findings import People

PersonResult = Literal["cleared", "remembered", "undecided", "untestable", "unknown"]
"""An unknown id was never seen in the data, and counts as untestable."""

TABLE_HEADER = "person,result"


class Person(Protocol):
    @property
    def key(self) -> str: ...
    @property
    def name(self) -> str | None: ...
    @property
    def is_known(self) -> bool: ...
    @property
    def is_exact(self) -> bool: ...
    @property
    def has_other_rows(self) -> bool: ...


@dataclass(frozen=True)
class Stored:
    results: dict[str, PersonResult]
    """By each person's key."""
    exact_ids: bool
    """Whether the keys tell `K1` from `k1`."""
    with_other_rows: list[str]
    """The keys of those whose result is of only some of their rows."""
    format_version: Literal[1] = 1


def counted(results: Iterable[PersonResult]) -> People:
    counts = Counter(results)
    return People(
        requested=counts.total(),
        cleared=counts["cleared"],
        remembered=counts["remembered"],
        untestable=counts["untestable"] + counts["unknown"],
    )


def write_results(
    plan_sha256: str, model_sha256: str, people: Sequence[Person], results: Sequence[PersonResult]
) -> People:
    """Returns the counts for the certificate. An id that is not known is never cleared."""
    found: list[tuple[Person, PersonResult]] = [
        (person, result if person.is_known else "unknown")
        for person, result in zip(people, results, strict=True)
    ]
    counts = counted(result for _, result in found)
    by_key = {person.key: result for person, result in found}
    partly = [each.key for each in people if each.has_other_rows]
    exact = any(each.is_exact for each in people)
    stored = TypeAdapter(Stored).dump_json(Stored(by_key, exact, partly))
    write_private(_path(plan_sha256, model_sha256, counts), stored)
    table = io.StringIO()
    rows = [(inert(person.name or f"key {person.key[:12]}"), result) for person, result in found]
    csv.writer(table, lineterminator="\n").writerows([TABLE_HEADER.split(","), *rows])
    write_private(table_path(plan_sha256, model_sha256), table.getvalue().encode())
    return counts


def read_results(plan_sha256: str, model_sha256: str, counts: People) -> Stored:
    """Raises `OSError` or `ValueError` where they are not in this cache, or are damaged."""
    stored = TypeAdapter(Stored).validate_json(
        _path(plan_sha256, model_sha256, counts).read_bytes()
    )
    if counted(stored.results.values()) != counts:
        raise ValueError("the results do not add up to the certificate's counts")
    return stored


def table_path(plan_sha256: str, model_sha256: str) -> Path:
    return place(PEOPLE) / f"{plan_sha256[:12]}-{model_sha256[:12]}.csv"


def _path(plan_sha256: str, model_sha256: str, counts: People) -> Path:
    """One file may be certified twice under one plan, as with and without its receipt."""
    return place(PEOPLE) / f"{digest(plan_sha256, model_sha256, counts.model_dump())}.json"

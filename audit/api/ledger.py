"""Reading the ledger: what is open, due and served, and what is still kept of those served."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from pathlib import Path

from audit.api.purge import cached_files
from audit.common.errors import Faults
from audit.common.files import Location, prepare
from audit.config.audit_file import Source, ledger_path, open_settings
from audit.engine.register import register
from audit.erasures import store
from audit.erasures.book import Book
from audit.publishing import output_folder
from reports.findings import Register

_SHORTEST_HEAD = 12


def ledger(settings: Source, out: Location | None = None, *, heads: Sequence[str] = ()) -> Register:
    """Check the whole of `forget.ledger`, and say where each request stands today.

    It reads no table and changes no entry.

    Args:
        settings: As for `run`.
        out: A folder for the register, as `report.pdf` and `findings.json`, to sign and verify.
        heads: Heads that certificates or registers print, whole or their first 12 characters or
            more. The ledger must have had each, or else it has been replaced by an older copy.

    Returns:
        The register. `open` lists the requests that wait, and `counts` has all by their state.

    Raises:
        InputError: The ledger is missing, was altered, has another key, or lacks one of the heads.
    """
    book = _book(settings)
    _check_heads(book, [heads] if isinstance(heads, str) else heads)
    found = register(book, date.today())
    if out is not None:
        prepare(Path(out))
        output_folder.write(Path(out), found)
    return found


@dataclass(frozen=True)
class Leftovers:
    """What may still remember people who have been served."""

    cached: list[Path]
    """From every version of the table, and from any other."""
    models: list[Path]
    """Of the ledger's models, those that are still in their place."""


def leftovers(settings: Source) -> Leftovers:
    book = _book(settings)
    served = (a for asks in book.asks.values() for a in asks if a.served_by or a.is_reopened)
    latest = max((ask.number for ask in served), default=0)
    cleared = {
        entry.model_sha256
        for entry in book.certificates.values()
        if entry.covers >= latest and entry.verdict in ("proven", "passed")
    }
    by_place = {book.file_of(entry): entry for entry in book.models()}
    models = [
        path
        for path, entry in by_place.items()
        if entry.model_sha256 not in cleared and book.trained_at(entry.model_sha256) < latest
    ]
    return Leftovers(cached_files() if latest else [], [each for each in models if each.exists()])


def _book(settings: Source) -> Book:
    path = ledger_path(*open_settings(settings))
    return Book(path, store.read(path))


def _check_heads(book: Book, heads: Sequence[str]) -> None:
    faults = Faults()
    for given in heads:
        head = "".join(given.split()).lower().rstrip("…")
        if len(head) < _SHORTEST_HEAD:
            faults.append(
                f"--head {given!r} is too short; give {_SHORTEST_HEAD} characters or more"
            )
        elif not any(each.startswith(head) for each in book.chain.hashes):
            faults.append(
                f"the ledger {book.path} never had the head {given!r:.70}. Unless that is "
                "mistyped, this file is an older copy or another ledger; restore the latest copy"
            )
    faults.raise_any()

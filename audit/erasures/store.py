"""The ledger's file: SQLite, with each entry sealed to the one before by the hash key.

docs/ledger.md states the format, and what can be detected.
"""

import json
import secrets
import sqlite3
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from pydantic import ValidationError

from audit.common.errors import InputError
from audit.common.files import read_text
from audit.erasures.entries import ENTRY, Entry
from audit.storage.files import PRIVATE, place
from audit.storage.keyed_hash import Keyer, key_path, keyer
from audit.storage.private_cache import write_private

FORMAT_VERSION = 1

_APPLICATION_ID = int.from_bytes(b"ULAL")
_WITNESSES = "ledgers"
_WAIT_SECONDS = 120
_SCHEMA = (
    f"PRAGMA application_id = {_APPLICATION_ID}",
    f"PRAGMA user_version = {FORMAT_VERSION}",
    "CREATE TABLE ledger (name TEXT NOT NULL, key_check TEXT NOT NULL, seal TEXT NOT NULL)",
    "CREATE TABLE entries (number INTEGER PRIMARY KEY, body TEXT NOT NULL, hash TEXT NOT NULL)",
)


@dataclass(frozen=True)
class Chain:
    entries: list[Entry]
    hashes: list[str]
    """Of the empty ledger, which is random, and then of each entry."""

    @property
    def head(self) -> str:
        return self.hashes[-1]

    def up_to(self, head: str) -> "Chain":
        if head not in self.hashes:
            raise InputError(f"forget.ledger never had the head {head}; give the ledger that did")
        count = self.hashes.index(head)
        return Chain(self.entries[:count], self.hashes[: count + 1])


def read(path: Path, may_be_new: bool = False) -> Chain:
    """Every entry, once the whole chain is checked."""
    keyed = keyer()
    if not path.exists():
        _check_witness(path, _witness_of(path, keyed), [])
        if may_be_new:
            return Chain([], [""])
        raise InputError(
            f"there is no ledger at {path}; correct forget.ledger, or log a first request"
        )
    with _transaction(path, "BEGIN") as database:
        return _checked(database, path, keyed)


def append(path: Path, write: Callable[[Chain], Sequence[Entry]]) -> Chain:
    """Add all of the entries or none. No other writer comes between `write` and their commit."""
    keyed = keyer()
    with suppress(OSError):  # SQLite says what is wrong with the place.
        if not path.exists():
            path.touch(PRIVATE)
    with _transaction(path, "BEGIN IMMEDIATE") as database:
        chain = _checked(database, path, keyed)
        if not chain.head:
            chain = Chain([], [secrets.token_hex(32)])
            for statement in _SCHEMA:
                database.execute(statement)
            database.execute("INSERT INTO ledger VALUES (?, ?, '')", (chain.head, keyed("ledger")))
        added, hashes = write(chain), list(chain.hashes)
        for entry in added:
            body = entry.model_dump_json()
            row = len(hashes), body, _link(keyed, hashes[-1], body)
            database.execute("INSERT INTO entries VALUES (?, ?, ?)", row)
            hashes.append(row[-1])
        database.execute("UPDATE ledger SET seal = ?", (_seal(keyed, hashes[-1]),))
    note = json.dumps({"entries": len(hashes) - 1, "head": hashes[-1]}).encode()
    with suppress(OSError):  # The entries are safe; only a later rollback would go unseen.
        for witness in (_witness_of(path, keyed), _witness_of(hashes[0], keyed)):
            write_private(witness, note)
    return Chain([*chain.entries, *added], hashes)


def _link(keyed: Keyer, before: str, body: str) -> str:
    return keyed(f"ledger entry {before} {body}")


def _seal(keyed: Keyer, head: str) -> str:
    """A chain that has lost its last entries is still a chain, but not the one that is sealed."""
    return keyed(f"ledger head {head}")


@contextmanager
def _transaction(path: Path, begin: str) -> Iterator[sqlite3.Connection]:
    address = f"{path.absolute().as_uri()}?mode=rw"
    try:
        connection = sqlite3.connect(address, _WAIT_SECONDS, isolation_level=None, uri=True)
        with closing(connection) as database:
            database.execute("PRAGMA trusted_schema = OFF")
            database.execute("PRAGMA synchronous = EXTRA")
            database.execute(begin)
            yield database
            database.execute("COMMIT")
    except sqlite3.Error as error:
        raise InputError(
            f"cannot use the ledger {path}: {error}. Nothing was changed. Check forget.ledger and "
            "that its folder can be written to; if the file is damaged, restore the latest copy"
        ) from error


def _checked(database: sqlite3.Connection, path: Path, keyed: Keyer) -> Chain:
    """An empty file is what a first writer leaves if it is killed. Its chain has no head."""
    if not database.execute("SELECT count(*) FROM sqlite_master").fetchone()[0]:
        _check_witness(path, _witness_of(path, keyed), [])
        return Chain([], [""])
    _check_format(database, path)
    found = database.execute("SELECT name, key_check, seal FROM ledger").fetchall()
    if len(found) != 1:
        raise _altered(path, "its seal is missing")
    name, key_check, seal = found[0]
    if key_check != keyed("ledger"):
        raise InputError(
            f"{path} was made with another key than {key_path()}, under which every id would "
            "seem gone; set UNLEARN_AUDIT_HASH_KEY to the file of that key"
        )
    bodies, hashes = [], [str(name)]
    for number, body, stated in database.execute("SELECT * FROM entries ORDER BY number"):
        if number != len(hashes):
            raise _altered(path, f"entry {len(hashes):,} is missing")
        if not isinstance(body, str) or stated != _link(keyed, hashes[-1], body):
            raise _altered(path, f"entry {number:,} was edited, or one before it was removed")
        bodies.append(body)
        hashes.append(stated)
    if seal != _seal(keyed, hashes[-1]):
        raise _altered(path, f"whatever followed entry {len(bodies):,} was removed")
    for witness in (_witness_of(path, keyed), _witness_of(hashes[0], keyed)):
        _check_witness(path, witness, hashes)
    try:
        return Chain([ENTRY.validate_json(body) for body in bodies], hashes)
    except ValidationError as error:
        raise InputError(f"{path} has entries of a later version; upgrade unlearn-audit") from error


def _check_format(database: sqlite3.Connection, path: Path) -> None:
    if database.execute("PRAGMA application_id").fetchone()[0] != _APPLICATION_ID:
        raise InputError(f"{path} is another program's database; correct forget.ledger")
    if (version := database.execute("PRAGMA user_version").fetchone()[0]) != FORMAT_VERSION:
        raise InputError(
            f"{path} is a ledger of format {version}, and this version reads format "
            f"{FORMAT_VERSION}; upgrade unlearn-audit"
        )


def _altered(path: Path, how: str) -> InputError:
    return InputError(f"the ledger {path} has been altered: {how}. Restore its latest whole copy")


def _witness_of(subject: Path | str, keyed: Keyer) -> Path:
    """One note follows the place, and shows a replaced file; one follows the ledger as it moves."""
    name = subject.resolve().as_uri() if isinstance(subject, Path) else subject
    return place(_WITNESSES) / f"{keyed(f'ledger witness {name}')}.json"


def _check_witness(path: Path, witness: Path, hashes: list[str]) -> None:
    """An older copy of the file has a valid seal too. Only memory tells it from today's."""
    if not witness.exists():
        return
    try:
        note = json.loads(read_text(witness))
        count, head = int(note["entries"]), note["head"]
    except (ValueError, LookupError, TypeError) as error:
        raise InputError(
            f"the note {witness} of the ledger's head is damaged; delete it"
        ) from error
    if hashes[count : count + 1] != [head]:
        state = "is an older copy or another ledger" if hashes else "is missing or empty"
        raise InputError(
            f"the ledger {path} {state}: this machine last saw it end at entry {count:,}. Restore "
            f"its latest copy. If that is lost, delete {witness} and log the lost requests again"
        )

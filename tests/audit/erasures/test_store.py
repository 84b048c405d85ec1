import random
import shutil
import sqlite3
import subprocess
import sys
import time
from contextlib import closing
from datetime import date

import pytest

import audit
from audit.engine.session import open_plan
from audit.erasures import store
from tests.audit.erasures.material import name, rows

WRITER = """
import sys
from datetime import date
from pathlib import Path
from audit.erasures import store
from audit.erasures.entries import Requested, logged_now

def entry(reference):
    dates = {"logged": logged_now(), "received": date.today(), "due": date.today()}
    people = [("a" * 64,) * 3] * 20
    return Requested(exact_ids=False, reference=reference, people=people, **dates)

print("ready", flush=True)
sys.stdin.readline()
for _ in range(int(sys.argv[2])):
    two = lambda chain: [entry(str(len(chain.entries) + n)) for n in (0, 1)]
    chain = store.append(Path(sys.argv[1]), two)
    print(len(chain.entries), flush=True)
"""


def writer(path, count):
    command = [sys.executable, "-c", WRITER, str(path), str(count)]
    return subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)


def start(process):
    assert process.stdout.readline() == "ready\n"
    process.stdin.write("\n")
    process.stdin.flush()


def references(path):
    return [int(each.reference) for each in store.read(path, may_be_new=True).entries]


def alter(path, statement):
    with closing(sqlite3.connect(path)) as database, database:
        database.execute(statement)


@pytest.fixture
def logged(firm):
    for number in (1, 2, 3):
        firm.ask(f"R{number}", number)
    return firm


def test_a_killed_writer_loses_nothing_that_it_confirmed_and_leaves_no_half(firm):
    rng, confirmed = random.Random(0), 0
    for process in [writer(firm.db, 10_000) for _ in range(6)]:
        start(process)
        time.sleep(rng.uniform(0, 0.1) if firm.db.exists() else 0.002)
        process.kill()
        confirmed = max([confirmed, *map(int, process.communicate()[0].split())])
        found = references(firm.db)
        assert found == list(range(len(found)))
        assert len(found) >= confirmed
        assert len(found) % 2 == 0
    firm.ask("after", 1)
    assert firm.states()["after"] == "due"


def test_a_writer_that_dies_after_its_pages_reach_the_file_is_rolled_back(logged):
    before, head = logged.db.stat().st_size, audit.ledger(logged.file).head
    code = (
        "import os, sqlite3, sys; db = sqlite3.connect(sys.argv[1]);"
        "db.execute('DELETE FROM entries');"
        "db.execute('INSERT INTO entries VALUES (1, zeroblob(20000000), 0)'); os._exit(9)"
    )
    subprocess.run([sys.executable, "-c", code, str(logged.db)], check=False)
    assert logged.db.stat().st_size > before
    assert audit.ledger(logged.file).head == head


def test_two_writers_at_once_make_one_chain(firm):
    processes = [writer(firm.db, 15) for _ in range(2)]
    for process in processes:
        start(process)
    for process in processes:
        process.communicate()
    assert [process.returncode for process in processes] == [0, 0]
    assert references(firm.db) == list(range(60))


@pytest.mark.parametrize(
    ("statement", "message"),
    [
        ("UPDATE entries SET body = replace(body, 'R2', 'R9')", "entry 2 was edited"),
        ("UPDATE entries SET body = replace(body, 'R3', 'R9')", "entry 3 was edited"),
        ("DELETE FROM entries WHERE number = 1", "entry 1 is missing"),
        ("DELETE FROM entries WHERE number = 3", "whatever followed entry 2 was removed"),
        ("DELETE FROM entries", "whatever followed entry 0 was removed"),
        ("INSERT INTO entries SELECT 4, body, hash FROM entries LIMIT 1", "entry 4 was edited"),
        ("DELETE FROM ledger", "its seal is missing"),
        ("DROP TABLE entries", "no such table"),
        ("PRAGMA user_version = 2", "format 2"),
        ("PRAGMA application_id = 7", "another program's"),
    ],
)
def test_an_altered_ledger_stops_readers_and_writers(logged, statement, message):
    shutil.rmtree(logged.folder / "cache")
    alter(logged.db, statement)
    for action in (logged.states, lambda: logged.ask("R4", 4), lambda: open_plan(logged.file)):
        with pytest.raises(audit.InputError, match=message):
            action()


def test_an_older_copy_is_known_by_this_machine_and_by_a_printed_head(logged):
    older, head = logged.db.read_bytes(), logged.ask("R4", 4).head
    audit.ledger(logged.file, heads=[head[:12].upper()])
    logged.db.write_bytes(older)
    with pytest.raises(audit.InputError, match=r"older copy.*entry 4"):
        logged.states()
    shutil.rmtree(logged.folder / "cache")
    assert len(logged.states()) == 3
    with pytest.raises(audit.InputError, match="never had the head"):
        audit.ledger(logged.file, heads=[head])


def test_a_deleted_ledger_is_not_silently_started_again(logged):
    logged.db.unlink()
    with pytest.raises(audit.InputError, match="missing or empty"):
        logged.ask("R4", 4)


def test_another_key_stops_it(logged, monkeypatch):
    monkeypatch.setenv("UNLEARN_AUDIT_HASH_KEY", str(logged.folder / "other.key"))
    with pytest.raises(audit.InputError, match="another key"):
        open_plan(logged.file)


def test_a_file_that_is_no_ledger_is_left_as_it_is(firm):
    firm.db.write_text("customer,churned\n" * 100)
    with pytest.raises(audit.InputError, match="not a database"):
        firm.ask("R1", 1)
    assert firm.db.read_text() == "customer,churned\n" * 100


def test_it_holds_no_readable_id_and_is_private(logged):
    logged.retrain("model.skops")
    assert b"K-0" not in logged.db.read_bytes().upper()
    assert logged.db.stat().st_mode & 0o077 == 0
    assert [each.name for each in logged.folder.glob("erasures*")] == ["erasures.db"]


def test_many_requests_take_time_in_proportion(firm):
    """A step that is quadratic would take minutes."""
    count = 10_000
    firm.save(rows(0, count + 100))
    started = time.process_time()
    ids, each = [name(n) for n in range(count)], [f"R{n}" for n in range(count)]
    audit.request(firm.file, ids, reference=each, received=date.today())
    assert audit.ledger(firm.file).counts == {"due": count}
    assert len(open_plan(firm.file).requested) == count
    assert time.process_time() - started < 30

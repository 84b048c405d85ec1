"""On a ledger that was stored in format 1, which every later version must open."""

import json
import shutil
from datetime import date
from hashlib import blake2b
from pathlib import Path

import pytest
from typer.testing import CliRunner

import audit
from audit.cli import app
from audit.engine.register import register
from audit.engine.session import open_plan
from audit.erasures import store
from audit.erasures.book import Book
from audit.publishing import output_folder
from audit.publishing.attachments import page_texts
from tests.audit.erasures.material import name

DAY = date(2027, 1, 4)
HEAD = "25d649af83826c67d7f4d1110fbf08a3df0356d0ba29cb21eae5b399cad1eee1"


@pytest.fixture
def stored(firm, monkeypatch):
    (firm.folder / "hash.key").write_text("0" * 64)
    monkeypatch.setenv("UNLEARN_AUDIT_HASH_KEY", str(firm.folder / "hash.key"))
    (firm.folder / "out").mkdir()
    shutil.copy(Path(__file__).parent / "released" / "format-1.db", firm.db)
    return firm


def lot(number):
    """Models that were made under this ledger replay only while the split stays the same."""
    digest = blake2b(f"0 {name(number).lower()}".encode(), digest_size=8).digest()
    return int.from_bytes(digest[:4], "little") / 2**32


def on_that_day(firm):
    return register(Book(firm.db, store.read(firm.db)), DAY)


def test_it_opens_whole(stored):
    found = on_that_day(stored)
    assert (found.head, found.entries, found.returned) == (HEAD, 12, 8)
    assert [(each.state, each.people, each.reopened) for each in found.requests] == [
        ("overdue", 8, 8),
        ("no_data", 1, 0),
        ("served", 1, 0),
        ("due", 2, 2),
        ("due", 1, 0),
    ]
    assert [each.verdict for each in found.certificates] == ["proven", "proven", "failed"]
    assert found.certificates[0].before_after.people == 9
    assert (len(found.models), len(found.consents)) == (3, 1)


def test_its_people_and_its_split_are_found_again_and_it_takes_new_entries(stored):
    plan = open_plan(stored.file)
    assert [each.name for each in plan.requested] == [name(n) for n in (*range(1, 9), 30, 31, 40)]
    held_out = [n for n in range(50, 160) if lot(n) < 0.25]
    split = plan.setup.split
    assert sorted(n for n in (*split.test, *split.validation) if n >= 50) == held_out
    stored.ask("R", 50)
    assert audit.ledger(stored.file, heads=[HEAD]).entries == 13


def test_the_register_is_signed_and_verified_and_names_nobody(stored):
    out, keys = stored.folder / "out", audit.make_key("Signer", stored.folder / "keys")
    output_folder.write(out, on_that_day(stored))
    audit.report(out, controller="The controller")
    audit.sign(out, key=keys.key, certificate=keys.certificate)
    found = audit.verify(out, certificate=keys.certificate)
    assert not found.mismatches
    assert {"Signature", "Requests", "Entries", "Pages"} <= {
        c.part for c in found.having("checked")
    }
    text = " ".join(" ".join(page_texts((out / "report.pdf").read_bytes(), out)).split())
    for words in (
        "Open: 3 of 5 requests, 1 overdue.",
        "DSR-105 #[x] *b*",
        HEAD,
        "rows of 8 people",
    ):
        assert words in text
    published = text + (out / "findings.json").read_text()
    assert "K-0" not in published
    assert not any(each.key in published for each in open_plan(stored.file).requested)
    assert "Overdue" in on_that_day(stored)._repr_html_()


@pytest.mark.parametrize(
    ("change", "part"),
    [
        ({"state": "due"}, "Requests"),
        ({"due": "2027-02-01"}, "Requests"),
        ({"state": "served", "waiting": 0, "cleared": 8, "served_by": 11}, "Requests"),
        (None, "Entries"),
    ],
)
def test_a_register_that_hides_an_overdue_request_does_not_verify(stored, change, part):
    found = on_that_day(stored)
    content = json.loads(found.model_dump_json())
    content["requests"][:1] = [content["requests"][0] | change] if change else []
    output_folder.write(stored.folder / "out", type(found).model_validate(content))
    assert [each.part for each in audit.verify(stored.folder / "out").mismatches] == [part]


def test_the_commands_say_what_they_did_and_what_is_kept(stored):
    def run(*words):
        result = CliRunner().invoke(app, [words[0], str(stored.file), *map(str, words[1:])])
        return result.exit_code, " ".join(result.output.split())

    ids = stored.folder / "ids.csv"
    ids.write_text(f"\ufeffcustomer;note\r\n{name(60).lower()};by mail\r\n", "utf-8")
    given = "--ids", ids, "--reference", "R", "--received"
    assert (
        "Logged 1 person. The answer is due by 2024-02-29."
        in run("request", *given, "2024-01-31")[1]
    )
    assert "Nothing was changed" in run("request", *given, "2024-01-31")[1]
    assert run("request", *given, "31.1.24")[0] == 2
    for model in ("0.skops", "2.skops"):
        (stored.folder / model).touch()
    status, text = run("ledger")
    assert (status, "0.skops" in text, "2.skops" in text) == (0, True, False)
    assert run("ledger", "--head", "0" * 12)[0] == 2

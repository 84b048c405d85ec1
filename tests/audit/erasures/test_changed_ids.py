"""A table in which an id is gone, and its rows are not."""

from datetime import date

import pandas as pd
import pytest

import audit
from audit.engine.session import open_plan
from tests.audit.erasures.material import LINEAR, name, rows

EXACT, SPLIT = 'similar_ids = "different_people"', 'split = "side"'
MOVED = "still in the table, under the id 'deleted-1'"


@pytest.fixture(autouse=True)
def unprinted(monkeypatch):
    monkeypatch.setattr("audit.publishing.output_folder.render_pdf", lambda *_: b"")


def rows_left(firm):
    return [len(each.rows) for each in open_plan(firm.file).requested]


def add(firm, table):
    firm.save(pd.concat([firm.table, table], ignore_index=True))


def copies(firm, *names):
    return pd.concat([firm.table.iloc[[1]].assign(customer=each) for each in names])


@pytest.mark.parametrize("learner", [LINEAR, 'network = "logistic"'])
def test_an_overwritten_id_is_no_erasure_however_the_table_is_saved(firm, learner):
    firm.configure(learner)
    firm.save(firm.table.assign(visits=range(160), note=["x", None] * 80))
    firm.ask("R1", 1)
    renamed = firm.table.replace(name(1), "deleted-1")
    firm.save(renamed.astype({"visits": float}).fillna("NA").iloc[::-1, ::-1])
    with pytest.raises(audit.InputError, match=MOVED):
        rows_left(firm)
    audit.request(firm.file, ["deleted-1"], reference="R2", received=date.today())
    assert rows_left(firm) == [0, 1]


def test_a_copy_that_another_person_had_all_along_is_theirs(firm):
    add(firm, copies(firm, "twin"))
    firm.ask("R1", 1)
    renamed = firm.table.replace(name(1), "deleted-1")
    firm.erase(1)
    assert rows_left(firm) == [0]
    firm.save(renamed)
    with pytest.raises(audit.InputError, match=MOVED):
        rows_left(firm)


def test_a_newcomer_with_an_equal_row_is_declared_once(firm):
    firm.ask("R1", 1)
    firm.save(firm.table.replace(name(1), "newcomer"))
    firm.configure(forget="accept_not_found = true")
    firm.retrain("new.skops")
    firm.configure()
    assert rows_left(firm) == [0]


def test_ids_that_lose_their_zeros_do_not_seem_erased(firm):
    firm.configure(data=EXACT)
    firm.save(firm.table.assign(customer=[f"{each:05}" for each in range(160)]))
    audit.request(firm.file, ["00011"], reference="R1", received=date.today())
    written = firm.table
    firm.save(written.assign(customer=range(160)))
    with pytest.raises(audit.InputError, match="the table has none of 32 ids"):
        rows_left(firm)
    firm.save(written.replace("00011", "11").assign(a=0.5))
    with pytest.raises(audit.InputError, match="the new id '11' in place of"):
        rows_left(firm)


def test_a_similar_id_that_stood_beside_the_requested_one_is_another_person(firm):
    firm.configure(data=EXACT)
    add(firm, rows(500, 1).assign(customer="K1"))
    firm.ask("R1", 1)
    add(firm, rows(501, 1).assign(customer="K01"))
    firm.retrain("new.skops")
    firm.erase(1)
    assert rows_left(firm) == [0]


@pytest.fixture
def common(firm):
    """The row of person 1 is too common to be known again."""
    add(firm, copies(firm, "twin-a", "twin-b", "twin-c"))
    firm.save(firm.table.assign(side=["test" if n % 4 == 0 else "train" for n in range(163)]))
    firm.configure(data=SPLIT)
    audit.train(firm.file, "retrain", firm.folder / "old.skops")
    return firm


@pytest.mark.parametrize("evidence", ["remembered in this very file", "under other ids. If"])
def test_what_the_ledger_holds_against_a_file_still_counts(common, evidence):
    common.ask("R1", 1)
    if "remembered" in evidence:
        assert common.certify("old.skops").certificate.verdict == "failed"
    common.save(common.table.replace(name(1), "deleted-1"))
    with pytest.raises(audit.InputError, match=evidence):
        common.certify("old.skops")
    assert common.states() == {"R1": "due"}


def test_an_old_file_serves_someone_who_was_held_out(common):
    common.ask("R1", 4)
    common.erase(4)
    assert common.certify("old.skops").certificate.verdict == "proven"

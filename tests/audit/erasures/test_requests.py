from datetime import date, timedelta

import pandas as pd
import pytest
from dateutil.relativedelta import relativedelta

import audit
from audit.engine.session import open_plan
from audit.erasures import store
from audit.erasures.deadlines import due_date, state
from audit.erasures.entries import Certified, logged_now
from reports.findings import People
from tests.audit.erasures.material import name, rows

TODAY = date.today()


def people(firm):
    return [(each.name, len(each.rows), each.is_known) for each in open_plan(firm.file).requested]


def test_a_month_is_a_calendar_month():
    for day in pd.date_range("2023-01-01", "2025-01-01").date:
        assert due_date(day) == day + relativedelta(months=1)
    assert due_date(date(2024, 1, 31)) == date(2024, 2, 29)
    assert state(TODAY, TODAY, 1, 0, 0) == "due"
    assert state(TODAY - timedelta(1), TODAY, 1, 0, 0) == "overdue"


def test_a_logged_person_stays_known_once_their_rows_are_gone(firm):
    firm.ask("R1", 1, 2, received=TODAY - timedelta(40))
    firm.erase(1)
    assert people(firm) == [(None, 0, True), (name(2), 1, True)]
    firm.ask("R2", 1)
    assert firm.states() == {"R1": "overdue", "R2": "due"}
    assert len(people(firm)) == 2


@pytest.mark.parametrize(
    ("ids", "given", "message"),
    [
        ([name(1), name(999)], {}, "has no id 'K-00999'.*--never-in-data"),
        (["K1"], {"never_in_data": True}, "it has 'K-00001'"),
        (["1.23457E+11"], {"never_in_data": True}, "lost digits"),
        ([name(1), None], {}, "has a gap"),
        ([], {}, "is empty"),
        ([name(1)], {"received": "03/04/2024"}, "YYYY-MM-DD"),
        ([name(1)], {"received": TODAY + timedelta(1)}, "not today or earlier"),
        ([name(1)], {"reference": " "}, "1 to 200"),
        ([name(1)], {"reference": "Mail from k-00001"}, "holds the id"),
        ([name(1)], {"reference": ["R1", "R2"]}, "2 values for 1 ids"),
        ([name(1)], {"consent": True}, "no standing request"),
    ],
)
def test_a_faulty_request_logs_nothing(firm, ids, given, message):
    with pytest.raises(audit.InputError, match=message):
        audit.request(firm.file, ids, **{"reference": "R1", "received": TODAY} | given)
    assert not firm.db.exists()


def test_a_reference_may_not_hold_an_id_with_its_zeros(firm):
    firm.save(firm.table.assign(customer=[f"{each:05}" for each in range(160)]))
    with pytest.raises(audit.InputError, match="holds the id '00011'"):
        audit.request(firm.file, ["00011"], reference="DSR-00011", received=TODAY)


def test_the_same_request_again_changes_nothing_and_another_needs_its_own_reference(firm):
    head = firm.ask("R1", 1).head
    firm.erase(1)
    again = firm.ask("R1", 1)
    assert (again.entries, again.head) == (0, head)
    with pytest.raises(audit.InputError, match="in the ledger already"):
        firm.ask("R1", 2)


def test_someone_never_in_the_data_is_kept_out_if_they_turn_up(firm):
    assert firm.ask("R1", 900, never_in_data=True).never_in_data == 1
    assert (firm.states(), people(firm)) == ({"R1": "no_data"}, [])
    firm.save(pd.concat([firm.table, rows(900, 2)]))
    assert people(firm) == [(name(900), 1, True)]


def test_consent_ends_a_request_until_the_next(firm):
    firm.ask("R1", 1)
    with pytest.raises(audit.InputError, match="only later consent"):
        firm.ask("C1", 1, consent=True, received=TODAY - timedelta(1))
    firm.ask("C1", 1, consent=True)
    assert (firm.states(), people(firm)) == ({"R1": "withdrawn"}, [])
    firm.ask("R2", 1)
    assert (firm.states()["R2"], people(firm)) == ("due", [(name(1), 1, True)])


def test_a_person_is_found_again_under_another_spelling(firm):
    firm.ask("R1", 1)
    original = firm.table
    firm.save(original.replace(name(1), " k-00001"))
    assert [rows for _, rows, _ in people(firm)] == [1]
    firm.save(original.replace(name(1), "K1"))
    with pytest.raises(audit.InputError, match="'K1', which differs only"):
        people(firm)
    firm.save(pd.concat([original, rows(1, 1).replace(name(1), "K1")]))
    firm.configure(data='similar_ids = "different_people"')
    assert people(firm) == [(name(1), 1, True)]


def test_under_new_ids_nobody_seems_erased(firm):
    firm.ask("R1", 1)
    firm.save(firm.table.assign(customer=range(160)))
    with pytest.raises(audit.InputError, match="the table has none of 32 ids"):
        people(firm)
    firm.configure(forget="accept_not_found = true")
    assert people(firm) == [(None, 0, True)]


def test_nobody_changes_sides_when_rows_come_and_go(firm):
    def sides():
        setup = open_plan(firm.file).setup
        parts = setup.split.train, setup.split.validation, setup.split.test
        names = setup.data.ids.names
        return {names[p]: side for side, part in enumerate(parts) for p in setup.data.people[part]}

    firm.ask("R1", 1)
    before = sides()
    firm.save(pd.concat([rows(200, 1000), firm.table.iloc[::-1]]))
    firm.erase(1, 5, 9)
    after = sides()
    assert all(after[each] == before[each] for each in before.keys() & after.keys())
    assert sum(side > 0 for side in after.values()) / len(after) == pytest.approx(0.25, abs=0.05)


@pytest.mark.parametrize(
    ("verdict", "others", "expected"),
    [
        ("proven", {}, ["served", "served"]),
        ("inconclusive", {"untestable": 2}, ["served", "due"]),
        ("passed", {"undecided": 0}, ["due", "served"]),
        ("failed", {"remembered": 2}, ["due", "due"]),
    ],
)
def test_a_certificate_serves_only_those_whom_it_clears(firm, verdict, others, expected):
    firm.ask("R1", 0)
    firm.ask("R2", 1, 2)
    keys = [each.key for each in open_plan(firm.file).requested]
    entry = Certified(
        logged=logged_now(),
        exact_ids=False,
        covers=2,
        model_sha256="",
        path="",
        method="retrain",
        verdict=verdict,
        basis="tests",
        plan_sha256="",
        people=People(requested=3, cleared=3 - len(others), remembered=0, untestable=0),
        usual="cleared",
        others={result: [keys[place]] for result, place in others.items()},
        left_table=[],
        entered_table=[],
    )
    store.append(firm.db, lambda _: [entry])
    assert list(firm.states().values()) == expected

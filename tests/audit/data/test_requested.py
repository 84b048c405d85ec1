import pytest

import audit
from audit.config.settings import DataSettings
from audit.data.requested import person_key
from tests.audit.material import customers, plan_of


def settings(forget, **data):
    return {
        "data": {"source": customers(), "id": "customer", "label": "churned", **data},
        "forget": forget,
        "learner": {"epochs": 1},
        "audit": {"methods": ["retrain"], "device": "cpu"},
    }


def test_each_person_is_listed_once_with_all_their_rows():
    plan = plan_of(settings({"ids": ["3", "00003", "9001"], "already_erased": True}, deleted=[5]))
    found = [(p.name, p.rows.tolist(), p.is_known, p.is_earlier) for p in plan.requested]
    assert found == [
        ("00003", [6, 7], True, False),
        (None, [], False, False),
        ("00005", [10, 11], True, True),
    ]
    keys = [person_key(name, DataSettings(source="")) for name in ("3.0", "9001", "5")]
    assert [person.key for person in plan.requested] == keys
    assert plan.has_rows


def test_erased_rows_allow_retraining_and_nothing_that_needs_them(tmp_path):
    erased = settings({"ids": ["9001"], "already_erased": True})
    assert not plan_of(erased).has_rows
    audit.train(erased, "retrain", tmp_path / "first.safetensors")
    audit.unlearn(erased, "retrain", None, tmp_path / "second.safetensors")
    with pytest.raises(audit.InputError, match="needs the rows that are to be forgotten"):
        audit.unlearn(
            erased, "finetune", tmp_path / "first.safetensors", tmp_path / "3.safetensors"
        )
    with pytest.raises(audit.InputError, match="needs the rows that are to be forgotten"):
        audit.run(erased, tmp_path / "out")


def test_an_absent_id_still_stops_where_it_resembles_one_of_the_table():
    with pytest.raises(audit.InputError, match="it has '00003'"):
        plan_of(settings({"ids": ["#3"], "already_erased": True}))
    with pytest.raises(audit.InputError, match=r"set forget\.already_erased"):
        plan_of(settings({"ids": ["9001"], "accept_not_found": True}))

"""From the request to the rows that are forgotten, retained and held out."""

import numpy as np
import pytest

from audit import InputError
from audit.engine.findings import request_summary
from tests.audit.material import customers, plan_of


def setup_of(folder, forget, table=None, learner=None, **data):
    (customers() if table is None else table).to_csv(folder / "table.csv", index=False)
    data = {"source": "table.csv", "label": "churned", "id": "customer"} | data
    return plan_of({"data": data, "forget": forget, "learner": learner or {}}, folder).setup


def forgotten(setup):
    return setup.split.train[setup.split.forgotten].tolist()


@pytest.mark.parametrize(
    "text",
    [
        "00003\n00011\n",
        '\ufeff"00003"\r\n\r\n 00011 ,\r\n00003',
        "Customer\n00003\n00011",
        "Erasure requests\n\ndate;customer\n1.2.2026;00003\n;\n2.2.2026;00011\n",
    ],
)
def test_a_list_of_ids_is_read_as_people_save_it(tmp_path, text):
    (tmp_path / "ids.csv").write_bytes(text.encode())
    assert forgotten(setup_of(tmp_path, {"ids": "ids.csv"})) == [6, 7, 22, 23]


def test_letter_case_matters_where_it_is_said_to_tell_people_apart(tmp_path):
    table = customers()
    table["customer"] = table["customer"].replace({"00000": "ab", "00001": "AB", "00002": "cd"})
    assert forgotten(setup_of(tmp_path, {"ids": ["CD", 3]}, table)) == [4, 5, 6, 7]
    apart = {"similar_ids": "different_people"}
    assert forgotten(setup_of(tmp_path, {"ids": ["AB", "cd"]}, table, **apart)) == [2, 3, 4, 5]
    with pytest.raises(InputError, match="no id 'Ab', '3'; it has 'AB', '00003'"):
        setup_of(tmp_path, {"ids": ["Ab", 3], "accept_not_found": True}, table, **apart)


def test_a_person_lies_on_one_side_of_the_split_and_is_forgotten_whole(tmp_path):
    setup = setup_of(tmp_path, {"random": 7})
    split, people = setup.split, setup.data.people
    parts = (
        split.train[~split.forgotten],
        forgotten(setup),
        split.validation,
        split.test,
    )
    assert sorted(np.concatenate(parts)) == list(range(120))
    assert [len(set(people[part])) for part in parts] == [38, 7, 3, 12]
    assert [len(part) for part in parts] == [76, 14, 6, 24]


def test_requested_rows_are_never_held_out(tmp_path):
    assert forgotten(setup_of(tmp_path, {"rows": list(range(40))})) == list(range(40))


def test_a_column_can_name_the_clients(tmp_path):
    learner = {"federated": {}}
    setup = setup_of(tmp_path, {"clients": ["graz"]}, learner=learner, client="city")
    assert set(customers()["city"][forgotten(setup)]) == {"Graz"}
    assert (setup.learner.federated.clients, len(setup.request.retain.by_client)) == (3, 2)


@pytest.mark.parametrize(
    ("forget", "message"),
    [
        ({"ids": ["00003", "00099"]}, "no id '00099'.*forget.accept_not_found = true"),
        ({"ids": ["00099"], "accept_not_found": True}, "no id '00099'"),
        ({"ids": "ids.csv", "encoding": "base64"}, "forget.encoding = 'base64': name an encoding"),
        ({"ids": ["nobody"]}, "no id 'nobody'; its ids look like '00000'"),
        ({"ids": "absent.csv"}, "cannot read .*absent.csv"),
        ({"ids": []}, "nothing to forget"),
        ({"rows": [120]}, "no row 120; rows count from 0 to 119"),
        ({"rows": [-1]}, "forget.rows = -1"),
        ({"classes": ["maybe"]}, "no 'maybe'; it has 'no', 'yes'"),
        ({"classes": ["yes"]}, "fewer than two classes"),
        ({"clients": [0]}, "needs data.client or"),
        ({"random": 45}, "leaves nothing"),
        ({"random": 1, "rows": [1]}, "found rows and random"),
    ],
)
def test_a_faulty_request_is_named(tmp_path, forget, message):
    with pytest.raises(InputError, match=message):
        setup_of(tmp_path, forget)


def test_a_person_who_is_only_in_the_users_test_set_is_named(tmp_path):
    table = customers().assign(part=["test"] * 21 + ["train"] * 99)
    assert forgotten(setup_of(tmp_path, {"ids": ["00010"]}, table, split="part")) == [21]
    with pytest.raises(InputError, match="'00002' is only in the test set"):
        setup_of(tmp_path, {"ids": ["00002"]}, table, split="part")


def test_what_became_of_each_id_is_counted(tmp_path):
    table = customers().assign(part=["test"] * 20 + ["train"] * 100)
    table.loc[[100, 102], ["income", "visits", "city", "churned"]] = (
        table.loc[40].iloc[1:5].tolist()
    )
    data = {"source": table, "label": "churned", "id": "customer", "split": "part"}
    forget = {"ids": ["00002", "00020", "00021", "nobody"], "accept_not_found": True}
    data["accept_deleted_not_found"] = True
    plan = plan_of({"data": data | {"deleted": ["00051", "00003", "gone"]}, "forget": forget})
    assert (plan.notes.not_found, plan.notes.only_held_out) == (["nobody"], ["00002"])
    asked = request_summary(plan)
    assert (asked.people, asked.rows, asked.copies, asked.deleted_earlier) == (2, 4, 1, 4)
    assert not {102, 103, 6, 7} & {*plan.setup.split.train, *plan.setup.split.test}


def test_a_pattern_finds_the_person_inside_an_id(tmp_path):
    table = customers()
    table["customer"] = [f"visit_S{row // 3}_{row % 3}" for row in range(120)]
    assert forgotten(setup_of(tmp_path, {"ids": ["S2"]}, table, id_pattern=r"_(S\d+)_")) == [
        6,
        7,
        8,
    ]

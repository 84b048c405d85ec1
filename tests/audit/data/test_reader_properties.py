"""The same content reads the same however it was saved; any other gives data or an InputError."""

import io
from contextlib import suppress

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from audit import InputError
from audit.config.settings import DataSettings
from audit.data.load import read_source
from audit.data.people import People
from audit.data.readers.lists import read_ids
from tests.audit.data.saving import QUICK, damaged, dialects, ids, odd_arrays, odd_tables

CITIES = "Graz", "Porto, north", 'the "old" town', "a;b|c", "Łódź\r\nwest"

rows = st.lists(
    st.tuples(ids, st.floats(-1e30, 1e30), st.sampled_from(CITIES)), min_size=2, max_size=6
)


def read(path, as_table=False, **settings):
    return read_source(DataSettings(source=path.name, **settings), path.parent, as_table)


def people(names=("17", "x9")):
    return People(list(names), DataSettings(source=""))


def is_whole(data):
    return len(data.inputs) == len(data.labels.codes) and not np.isinf(data.inputs).any()


@QUICK
@given(rows, dialects, st.permutations(range(4)), st.booleans())
def test_a_table_reads_as_it_was_written(tmp_path, rows, dialect, order, states_decimal):
    table = pd.DataFrame(rows, columns=["id", "income", "city"])
    table["label"] = np.arange(len(table)) % 2
    saved = table.iloc[:, order]
    path = dialect.write(tmp_path / "a.csv", [saved.columns, *saved.itertuples(index=False)])
    # Only a number such as 1,250 may be refused as ambiguous.
    could_be_thousands = table["income"].map(repr).str.fullmatch(r"-?\d{1,3}\.\d{3}").any()
    decimal = dialect.decimal if states_decimal or could_be_thousands else None
    data = read(path, as_table=True, label="label", id="id", decimal=decimal)
    assert data.table[["income", "city"]].to_numpy().tolist() == [list(row[1:]) for row in rows]
    assert [data.ids.names[code] for code in data.ids.codes] == list(table["id"])
    assert data.labels.codes.tolist() == list(table["label"])


@QUICK
@given(st.lists(ids, min_size=1, max_size=5), dialects, st.sampled_from(["bare", "alone", "table"]))
def test_a_list_of_ids_reads_as_it_was_written(tmp_path, wanted, dialect, form):
    lines = {
        "bare": [[name] for name in wanted if not set(name) & set(",;|")] or [["007"]],
        "alone": [["Customer"], *([name] for name in wanted)],
        "table": [["asked", "Customer"], *(["in May", name] for name in wanted)],
    }[form]
    if form == "alone" and dialect.separator != ",":
        lines = [[*line, ""] for line in lines]  # Or nothing would show the separator.
    expected = [line[0] for line in lines] if form == "bare" else wanted
    path = dialect.write(tmp_path / "ids.csv", lines)
    assert read_ids(path, "customer", people(expected)) == expected


@QUICK
@given(
    st.lists(ids, min_size=4, max_size=4),
    st.sampled_from([np.savez, np.savez_compressed]),
    st.sampled_from(["<f4", ">f8", "<i2", "u1"]),
    st.sampled_from("CF"),
    st.booleans(),
)
def test_arrays_read_as_they_were_written(tmp_path, names, save, dtype, order, as_bytes):
    inputs = np.arange(12).reshape(4, 3)
    stored = np.strings.encode(names, "utf-8") if as_bytes else np.array(names)
    save(
        tmp_path / "a.npz", Who=stored, X=inputs.astype(dtype, order), y=np.eye(2, dtype=dtype).flat
    )
    data = read(tmp_path / "a.npz", id="who")
    assert (data.inputs.tolist(), data.labels.names) == (inputs.tolist(), ["0", "1"])
    assert [data.ids.names[code] for code in data.ids.codes] == names


@QUICK
@given(odd_tables("label", "income", "id"), st.booleans())
def test_any_text_gives_a_table_or_an_input_error(tmp_path, text, as_table):
    (path := tmp_path / "a.csv").write_bytes(text.encode())
    with suppress(InputError):
        assert is_whole(read(path, as_table, label="label"))


@QUICK
@given(odd_tables("id", "asked"))
def test_any_text_gives_ids_or_an_input_error(tmp_path, text):
    (path := tmp_path / "ids.txt").write_bytes(text.encode())
    with suppress(InputError):
        assert min(map(len, read_ids(path, "id", people()))) > 0


@QUICK
@given(
    st.dictionaries(
        st.sampled_from(["x", "y", "classes"]),
        odd_arrays((4, 1), (4, 2), (4, 0), (4, 2, 2), (4,)),
        min_size=1,
    )
)
def test_any_arrays_give_data_or_an_input_error(tmp_path, changes):
    np.savez(tmp_path / "a.npz", **{"x": np.eye(4), "y": [0, 1, 0, 1]} | changes)
    with suppress(InputError):
        assert is_whole(read(tmp_path / "a.npz"))


def packed():
    np.savez_compressed(file := io.BytesIO(), x=np.eye(4), y=[0, 1, 0, 1])
    return file.getvalue()


@pytest.mark.parametrize(
    ("name", "content"),
    [("a.npz", packed()), ("a.parquet", pd.DataFrame({"x": [2, 3], "y": [0, 1]}).to_parquet())],
    ids=["npz", "parquet"],
)
@QUICK
@given(st.data())
def test_a_damaged_file_gives_data_or_an_input_error(tmp_path, name, content, data):
    (tmp_path / name).write_bytes(data.draw(damaged(content)))
    with suppress(InputError):
        assert is_whole(read(tmp_path / name, label="y"))

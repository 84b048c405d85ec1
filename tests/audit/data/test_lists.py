"""A request is matched whole or not at all, and no row or file of the data is passed over."""

import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from openpyxl import Workbook
from PIL import Image

from audit import InputError
from audit.config.audit_file import validated
from audit.config.settings import AuditFile, DataSettings
from audit.data.ids import canonical_id
from audit.data.load import read_source
from audit.data.request import named_rows
from tests.audit.data.saving import QUICK

IDS = [f"K{number}" for number in range(100, 112)]
ACCEPTING = {"accept_not_found": True}


def table_of(ids):
    return pd.DataFrame({"id": ids, "a": range(len(ids)), "y": np.arange(len(ids)) % 2})


def named(folder, forget, ids=IDS, **data):
    data = {"source": table_of(ids), "label": "y", "id": "id"} | data
    audit = validated(AuditFile, {"data": data, "forget": forget})
    return named_rows(read_source(audit.data, folder), audit, folder)


def rows(folder, request, ids=IDS, forget=None, **data):
    if isinstance(request, str | bytes):
        (folder / "ids.csv").write_bytes(request.encode() if isinstance(request, str) else request)
        request = "ids.csv"
    found = named(folder, {"ids": request} | (forget or {}), ids, **data)
    return np.flatnonzero(found.rows).tolist()


def workbook(path, **sheets):
    book = Workbook()
    for name, lines in sheets.items():
        sheet = book.create_sheet(name)
        for line in lines:
            sheet.append(line)
    book.save(path)
    return path


@pytest.mark.parametrize(
    "text",
    [
        "id,asked\nK100,May\nK101,May\nid,asked,by\nK102,June,mail\n",
        'id,asked\nK100,May\n\ufeff"asked","id"\nMay,K101\nJune,K102\n',
        "K100\nid\nK101\nID\nK102\n",
        "Erasure requests 2026\n\nKundennummer\nK100\nK101\nKundennummer\nK102\n",
        "Column1\nk100\n K101\u200b\n\uff2b102",
        "id,note\nK100\nK101,id\nK102,mail\n",
        'id,note\nK100,"by phone,\nthen by mail"\nK101,said "thanks"\nK102,\n',
    ],
)
def test_every_line_of_a_list_is_read(tmp_path, text):
    assert rows(tmp_path, text) == [0, 1, 2]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('id,note\nK100,"by phone\nK101,mail\nK102,said "thanks"\n', "line 2: a quote opens"),
        ('id,note\nK100,"\nK101,"\nK102,mail\n', "line 2: a quote opens"),
        ('"K100\nK101\nK102"\n', "line 1: a quote opens"),
        ("K100,May\n\nid,asked,by\nK101,May,mail\n", "line 1 looks like a row, 'K100'"),
        ("id,asked\nK100,May\n,June\n", "line 3 has nothing under 'id'"),
        ("id,asked\nK100,K101,K102\n", "line 2 does not fit"),
        ("by,id,asked\nmail,K100,May\nK101,May\n", "line 3 does not fit"),
        ("id,asked\nK100,May\nasked,client\nMay,K101\n", "line 4: .* has 'K101' of another column"),
        ("client,asked\nK100,May\n", "line 2 has several values"),
        ("id,ID\nK100,K101\n", "more than one"),
        ("Please erase K100\nK101\n", "no id 'Please erase K100'; it has 'K100'"),
        ("K100\nK-101\nK0102\nK103.png\nK104 K105\n", "it has 'K101', 'K102', 'K103', 'K104'"),
        ("K100\n1,23457E+11\n", "several values"),
        ("K100\n1.23457E+11\n1.23457E+11\n", "2 of the ids may have lost digits"),
        ("K100\n123456789012345000\n#REF!\n", "'123456789012345000', '#REF!', which a spread"),
    ],
)
def test_a_doubtful_line_stops_even_where_absent_ids_are_accepted(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        rows(tmp_path, text, forget=ACCEPTING)


@pytest.mark.parametrize(
    ("text", "ids", "message"),
    [
        ("K999\nK100\n", IDS, "no id 'K999'"),
        ("K999 urgent\nK100\n", IDS, "no id 'K999 urgent'"),
        ("ana\nbob\n", ["anna", "bob"], "no id 'ana'"),
        ("id\nbob\n", ["id", "bob"], "'id' is also an id in the data"),
    ],
)
def test_an_id_is_not_taken_for_a_heading(tmp_path, text, ids, message):
    with pytest.raises(InputError, match=message):
        rows(tmp_path, text, ids)


HEADERS = "id", "Client", "id,note", "note,id", "id,note,by", "id;note", "Requests", ""
LINES = (
    *("{}", "{},", '"{}"', "{},mail", "mail,{}", "{},mail,May", "{};mail", "{},id", "{} asked"),
    *('{},"by phone', '{},5"', '{},"', '"{}', '{}"', '{},said "no"', '{},"a, b"', '{},"a\nb"'),
)


DATA = read_source(DataSettings(source=table_of(IDS), label="y", id="id"), Path())


def outcome(folder, lines, accepted):
    """The ids that are forgotten, and the error."""
    (folder / "ids.csv").write_text("\n".join(lines))
    forget = {"ids": "ids.csv", "accept_not_found": accepted}
    audit = validated(AuditFile, {"data": {"source": "", "id": "id"}, "forget": forget})
    try:
        return [IDS[row] for row in np.flatnonzero(named_rows(DATA, audit, folder).rows)], ""
    except InputError as error:
        return [], re.sub(r"its ids look like.*", "", str(error))


@settings(QUICK, max_examples=150)
@given(
    st.lists(st.sampled_from(HEADERS) | st.sampled_from(LINES), min_size=1, max_size=6),
    st.booleans(),
)
def test_every_id_in_a_list_is_forgotten_or_named_in_an_error(tmp_path, forms, accepted):
    """Takes out a line that the error names, until what is left is served whole."""
    lines = {name: form.format(name) for name, form in zip(IDS, forms, strict=False)}
    while written := [name for name, line in lines.items() if name in line]:
        served, error = outcome(tmp_path, lines.values(), accepted)
        if not error:
            assert served == written
            return
        starts = np.cumsum([1, *(line.count("\n") + 1 for line in lines.values())])
        blamed = [
            name
            for (name, line), start in zip(lines.items(), starts, strict=False)
            if re.search(rf"line {start}\b|{name}", error)
            or any(f"'{cell}'" in error for cell in (line, *line.split(",")) if cell)
        ]
        assert blamed, error
        del lines[blamed[0]]


def test_every_sheet_of_a_workbook_is_read(tmp_path):
    path = workbook(
        tmp_path / "ids.xlsx",
        May=[["Requests"], [], ["asked", "ID"], ["May", 7]],
        June=[[None, "Customer no."], [None, 8.0], [None, "009"]],
        Notes=[["Submitted by the legal department"]],
    )
    assert rows(tmp_path, path, ["006", "007", "008", "009"]) == [1, 2, 3]


@pytest.mark.parametrize(
    ("cell", "message"), [(1234567890123450000, "lost digits"), ("=B1", "formula in A2")]
)
def test_a_workbook_that_has_lost_an_id_is_refused(tmp_path, cell, message):
    path = workbook(tmp_path / "ids.xlsx", May=[["17"], [cell]])
    with pytest.raises(InputError, match=message):
        rows(tmp_path, path, ["17", "1234567890123450000"], ACCEPTING)


def test_the_data_and_the_list_may_each_have_an_encoding(tmp_path):
    table_of(["Jörg1", "Zoë2"]).to_csv(tmp_path / "a.csv", index=False, encoding="cp1252")
    data = {"source": "a.csv", "encoding": "cp1252"}
    assert rows(tmp_path, "Zoë2".encode("cp1252"), **data) == [1]
    assert rows(tmp_path, "Zoë2".encode("utf-16"), forget={"encoding": "utf-16"}, **data) == [1]
    with pytest.raises(InputError, match="it has 'Zoë2'"):
        rows(tmp_path, "Zoë2".encode(), forget=ACCEPTING, **data)
    with pytest.raises(InputError, match=r"not UTF-8.*data\.encoding"):
        rows(tmp_path, ["Zoë2"], source="a.csv")


@pytest.mark.parametrize(
    "spellings",
    [("K1", "k1"), ("13", "13.0"), ("13", "0013"), ("A 1", "A  1"), ("1", "\uff11")],
)
def test_two_spellings_in_the_data_stop_the_request_and_each_remedy_works(tmp_path, spellings):
    ids, first = [*spellings, *IDS], [spellings[0]]
    for forget in ({"ids": first}, {"random": 2}):
        with pytest.raises(InputError, match=f"several ways: .*'{first[0]}'.*same_person"):
            named(tmp_path, forget, ids)
    assert rows(tmp_path, first, ids, similar_ids="same_person") == [0, 1]
    assert rows(tmp_path, first, ids, similar_ids="different_people") == [0]
    assert rows(tmp_path, list(spellings), ids) == [0, 1]
    assert rows(tmp_path, ["K100"], ids) == [2]


def test_spellings_are_compared_inside_a_pattern_and_across_punctuation(tmp_path):
    ids, inside = ["a_S1", "b_s1", "a_S2", "b_S-2"], {"id_pattern": "_(.*)"}
    assert rows(tmp_path, ["S1"], ids, similar_ids="same_person", **inside) == [0, 1]
    with pytest.raises(InputError, match=r"'S-2', 'S2'.*list every spelling"):
        rows(tmp_path, ["S2"], ids, similar_ids="same_person", **inside)
    assert rows(tmp_path, ["1-23"], ["1-23", "12-3"]) == [0]


def test_a_client_is_forgotten_whole(tmp_path):
    clients = {"id": None, "client": "id"}
    with pytest.raises(InputError, match="'K-1', 'K1'"):
        named(tmp_path, {"clients": ["K1"]}, ["K1", "K-1", "K2"], **clients)
    with pytest.raises(InputError, match="'K1', 'k1' differ only in case"):
        named(tmp_path, {"clients": "K1"}, ["K1", "k1"], similar_ids="different_people", **clients)


@QUICK
@given(st.text() | st.text("0.1 ßİ\u200b\u0301K"), st.booleans())
def test_the_canonical_form_is_its_own(name, exact):
    assert canonical_id(canonical_id(name, exact), exact) == canonical_id(name, exact)


@pytest.mark.parametrize("form", ["frame", "parquet", "npz"])
@pytest.mark.parametrize(("kind", "limit"), [("float32", 2**24), ("float64", 2**53)])
def test_floats_are_ids_as_far_as_they_are_exact(tmp_path, form, kind, limit):
    def source(largest):
        table = table_of(np.array([3, largest], kind))
        table.to_parquet(tmp_path / "a.parquet")
        np.savez(tmp_path / "a.npz", x=table[["a"]], y=table["y"], id=table["id"])
        return table.set_index("id") if form == "frame" else f"a.{form}"

    assert rows(tmp_path, [limit - 1], source=source(limit - 1)) == [1]
    with pytest.raises(InputError, match="lost digits"):
        rows(tmp_path, [3], source=source(limit + 1))


def test_earlier_deletions_that_are_not_found_are_accepted_apart_and_named(tmp_path):
    forget, deleted = {"ids": ["K100", "K998"]} | ACCEPTING, ["K101", "K999"]
    with pytest.raises(InputError, match=r"'K999'.*data\.accept_deleted_not_found"):
        named(tmp_path, forget, deleted=deleted)
    found = named(tmp_path, forget, deleted=deleted, accept_deleted_not_found=True)
    assert (found.not_found, found.deleted_not_found) == (["K998"], ["K999"])
    with pytest.raises(InputError, match="it has 'K101'"):
        named(tmp_path, forget, deleted=["K-101"], accept_deleted_not_found=True)


def read(folder, name, **data):
    return read_source(DataSettings(source=name, label="y", id="id", **data), folder, True)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('id,a,y\n1,"x,0\n2,x,1\n3,x",0\n4,x,1\n', "line 2: a quote opens"),
        ('id,b,a,y\n1,"c, d","x,0\n2,c,x",1\n3,c,x,0\n', "line 2: a quote opens"),
        ('id,y,a\n1,0,x\n2,1,"x\n3,0,x\n', "line 3: a quote opens"),
        ("id,y\n1,0\n\nid,y,a,b\n2,0,x,x\n3,1,x,x\n", "in line 2, looks like a row"),
        ("id,y,a\n1,0,x\na,id,y\nx,2,1\n", "row 3 repeats the header"),
        ("a,id,y,b\nx,1,0,1\n2,1,0\n", "line 3: fewer cells"),
    ],
)
def test_no_row_of_the_data_is_lost_or_shifted(tmp_path, text, message):
    (tmp_path / "a.csv").write_text(text)
    with pytest.raises(InputError, match=message):
        read(tmp_path, "a.csv")


def test_workbooks_and_json_lines_hold_tables(tmp_path):
    table = table_of([str(2**60), str(2**60 + 1), "7"]).assign(a=[1.125, None, 3], b=list("xyx"))
    table.to_excel(tmp_path / "a.xlsx", index=False, startrow=1, startcol=1)
    table.astype({"id": "int64"}).to_json(tmp_path / "a.jsonl", orient="records", lines=True)
    for data in (read(tmp_path, "a.xlsx", decimal=","), read(tmp_path, "a.jsonl")):
        assert [data.ids.names[code] for code in data.ids.codes] == list(table["id"])
        pd.testing.assert_frame_equal(data.table, table[["a", "b"]], check_dtype=False)
    workbook(tmp_path / "b.xlsx", Notes=[["none"]], Rows=[["id", "a", "y"], [1, 2, 0], [3, 4, 1]])
    with pytest.raises(InputError, match=r"'Notes', 'Rows'; set data\.sheet"):
        read(tmp_path, "b.xlsx")
    assert read(tmp_path, "b.xlsx", sheet="rows").ids.names == ["1", "3"]


def test_every_file_of_an_image_folder_is_read_or_named(tmp_path):
    paths = ["cat/1.gif", "cat/2", "cat/anna/3.jfif", "dog/4.png"]
    for path in (tmp_path / name for name in paths):
        path.parent.mkdir(exist_ok=True)
        Image.new("RGB", (6, 6)).save(path, {".gif": "GIF", ".png": "PNG"}.get(path.suffix, "JPEG"))
    for litter in (".DS_Store", "cat/._1.gif", "dog/Thumbs.db"):
        (tmp_path / litter).touch()
    folder = DataSettings(source=".", id="path")
    data = read_source(folder, tmp_path)
    assert (data.ids.names, data.labels.codes.tolist()) == (paths, [0, 0, 0, 1])
    for name, message in ("dog/5.heic", r"5\.heic as an image"), ("6.png", "'6.png' outside"):
        (tmp_path / name).write_text("no image")
        with pytest.raises(InputError, match=message):
            read_source(folder, tmp_path)

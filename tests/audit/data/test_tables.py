"""A table as people save it reads as the clean one does, or the message names the cause."""

import numpy as np
import pytest

from audit import InputError
from audit.config.settings import DataSettings
from audit.data.load import read_source
from tests.audit.material import customers

TABLE = customers()
CLEAN = TABLE.to_csv(index=False)


def read(folder, text, name="table.csv", **settings):
    (folder / name).write_bytes(text if isinstance(text, bytes) else text.encode())
    settings = {"source": name, "label": "churned", "id": "customer"} | settings
    return read_source(DataSettings(**settings), folder)


def test_a_clean_table_becomes_numbers_gaps_and_categories(tmp_path):
    data = read(tmp_path, CLEAN)
    cities = [TABLE["city"] == city for city in ("Graz", "Porto, north", "Łódź")]
    expected = np.column_stack([TABLE["income"], TABLE["visits"], TABLE["visits"].isna(), *cities])
    np.testing.assert_array_equal(data.inputs, expected.astype(np.float32))
    assert (data.labels.names, data.ids.names[:2]) == (["no", "yes"], ["00000", "00001"])
    assert (data.labels.codes == (TABLE["churned"] == "yes")).all()


SAVED = {
    "byte-order mark and CRLF": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "semicolons and decimal commas": TABLE.to_csv(index=False, sep=";", decimal=","),
    "quoted decimal commas": TABLE.to_csv(index=False, decimal=","),
    "tabs": TABLE.to_csv(index=False, sep="\t"),
    "thousands": TABLE.assign(income=TABLE["income"].map("{:,.2f}".format)).to_csv(index=False),
    "title": "Customers, who churned\n\n" + CLEAN,
    "separator hint": "sep=;\n" + TABLE.to_csv(index=False, sep=";"),
    "blank rows": CLEAN.replace("\n", "\n\n,,,,\n"),
    "trailing separators": CLEAN.replace("\n", ",\n"),
    "row numbers": TABLE.to_csv(),
    "letter case": CLEAN.replace("yes", "YES", 9)
    .replace("Graz", "graz", 3)
    .replace("churned", " Churned"),
    "marks for gaps": TABLE.to_csv(index=False, na_rep="N/A"),
    "spaces": TABLE.to_csv(index=False, sep=";").replace(";", " ; "),
}


@pytest.mark.parametrize("way", [*SAVED, "parquet", "no header"])
def test_it_reads_the_same_however_it_was_saved(tmp_path, way):
    if way == "parquet":
        data = read(tmp_path, TABLE.to_parquet(), "table.parquet")
    elif way == "no header":
        data = read(tmp_path, CLEAN.partition("\n")[2], columns=list(TABLE.columns))
    else:
        data = read(tmp_path, SAVED[way])
    clean = read(tmp_path, CLEAN)
    np.testing.assert_array_equal(data.inputs, clean.inputs)
    assert (data.labels.codes == clean.labels.codes).all()
    assert data.ids.names == clean.ids.names


def with_cell(column, value):
    table = TABLE.astype(object)
    table.loc[5, column] = value
    return table.to_csv(index=False)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (with_cell("income", "12 euros"), "'income', row 7: '12 euros' is not a plain number"),
        (with_cell("income", "inf"), "row 7: 'inf' is not a finite number"),
        (with_cell("churned", ""), "no label in row 7"),
        (with_cell("customer", ""), "no id in row 7"),
        (TABLE.assign(income="1,250").to_csv(index=False), "two ways; set data.decimal"),
        (TABLE.assign(income="1.250").to_csv(index=False, sep=";"), "two ways; set data.decimal"),
        (TABLE.assign(income="$12.50").to_csv(index=False), r"'\$12.50' is not a plain number"),
        (TABLE.assign(city=TABLE.index.map("a{}".format)).to_csv(index=False), "data.ignore"),
        (TABLE.assign(churned=TABLE["income"]).to_csv(index=False), "too many for classes"),
        (TABLE.assign(churned="no").to_csv(index=False), "only the class 'no'"),
        (CLEAN.replace("city", "income"), "more than one column 'income'"),
        (
            CLEAN.replace("churned", "left"),
            "no column 'churned'; its header seems to be 'customer'",
        ),
        (CLEAN.replace('"', ""), "more cells than columns"),
        ("".join(CLEAN.splitlines(True)[9::-1]), "header is in line 10, and the line above"),
        (CLEAN + CLEAN, "row 122 repeats the header"),
        (CLEAN.partition("\n")[0], "has 0 rows"),
        (CLEAN.encode("utf-16"), "not UTF-8"),
        (CLEAN.encode("cp1250"), "not UTF-8"),
        ("", "is empty"),
    ],
    ids=lambda value: value[:30] if len(value) < 70 else "",
)
def test_a_fault_is_named(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, text)


def test_the_decimal_mark_settles_an_ambiguous_number(tmp_path):
    text = TABLE.assign(income="1,250", visits=1).to_csv(index=False)
    assert [read(tmp_path, text, decimal=mark).inputs[0, 0] for mark in ".,"] == [1250, 1.25]


def test_a_test_file_and_a_split_column_agree(tmp_path):
    TABLE[100:].iloc[:, ::-1].to_csv(tmp_path / "test.csv", index=False, sep=";")
    two = read(tmp_path, TABLE[:100].to_csv(index=False), test="test.csv")
    one = read(tmp_path, TABLE.assign(part=["Train"] * 100 + ["test"] * 20).to_csv(), split="part")
    np.testing.assert_array_equal(one.inputs, two.inputs)
    assert one.held_out.tolist() == two.held_out.tolist() == [False] * 100 + [True] * 20

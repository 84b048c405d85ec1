"""The quick parser reads what the careful one does, or leaves the file to it."""

from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import patch

from hypothesis import given, settings
from hypothesis import strategies as st

from audit import InputError
from audit.data.readers import delimited

CELLS = st.sampled_from(
    ["1", " 2", "", " ", "y", "a b", '"c,d"', '"', 'e"f', '"g\nh"', '"i"j', "\r"]
)
LINES = st.lists(CELLS, min_size=2, max_size=2) | st.lists(CELLS, max_size=3)


def outcome(path):
    try:
        table = delimited.read_cells(path, "y")
        return list(table.columns), list(table.itertuples(name=None))
    except InputError as error:
        return str(error)


@settings(derandomize=True, max_examples=300, deadline=None)
@given(st.lists(LINES.map(",".join), max_size=4), st.sampled_from(["\n", "\r\n"]), st.booleans())
def test_both_parsers_agree(lines, ending, is_ended):
    with TemporaryDirectory() as folder:
        path = Path(folder) / "data.csv"
        path.write_bytes((ending.join(["Title", "x, y", *lines]) + ending * is_ended).encode())
        quick = outcome(path)
        with patch.object(delimited, "_read_plain", return_value=None):
            assert outcome(path) == quick


def test_a_plain_file_is_not_split_line_by_line(tmp_path):
    (path := tmp_path / "data.csv").write_text('x,y\n1, a\n\n"2,5",b\n')
    with patch.object(delimited, "rows_of", side_effect=AssertionError):
        table = delimited.read_cells(path, "y")
    assert table.to_dict("index") == {2: {"x": "1", "y": " a"}, 4: {"x": "2,5", "y": "b"}}

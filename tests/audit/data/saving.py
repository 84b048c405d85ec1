"""Strategies for the ways in which people save a table, and for files that are damaged."""

import csv
import io
from dataclasses import dataclass

import numpy as np
from hypothesis import HealthCheck, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

QUICK = settings(
    max_examples=25,
    derandomize=True,
    database=None,
    deadline=None,
    # Each example writes its files anew, so they can share a folder.
    suppress_health_check=[HealthCheck.function_scoped_fixture, HealthCheck.too_slow],
)


@dataclass(frozen=True)
class Dialect:
    separator: str
    decimal: str
    mark: str
    line_end: str
    quoting: int

    def write(self, path, rows):
        text = io.StringIO()
        writer = csv.writer(
            text, delimiter=self.separator, lineterminator=self.line_end, quoting=self.quoting
        )
        writer.writerows(map(self._cell, row) for row in rows)
        path.write_bytes((self.mark + text.getvalue()).encode())
        return path

    def _cell(self, value):
        return repr(float(value)).replace(".", self.decimal) if isinstance(value, float) else value


dialects = st.builds(
    Dialect,
    separator=st.sampled_from(",;\t|"),
    decimal=st.sampled_from(".,"),
    mark=st.sampled_from(["", "\ufeff"]),
    line_end=st.sampled_from(["\n", "\r\n", "\r"]),
    quoting=st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
)

ids = st.one_of(
    st.text("017", min_size=1, max_size=4),
    st.text("0123456789", min_size=17, max_size=22),
    st.text("aŁ王 ,;|\"'", max_size=4).map("x{}y".format),
)

_ODD = (
    *("", " ", "0", "-0", "1", "007", "1.5", "-2,5", "1,250", "1e999", "inf", "nan", "NA", "−1"),
    *("9" * 30, "9" * 400, "²", "٣", "1_0", "0x1", "True", "a", "A", '"', '"a', "\0", "\ufeff"),
)


def odd_tables(*names):
    """Text that is often nearly a table with some of these columns, so that it gets far."""
    cells = st.sampled_from(_ODD) | st.sampled_from("012") | st.text(max_size=2)

    @st.composite
    def nearly(draw):
        more = draw(st.lists(st.sampled_from([*names, "", "x"]), max_size=2))
        header = draw(st.permutations([*names[: draw(st.integers(2, len(names)))], *more]))
        rows = [
            [draw(st.sampled_from([str(row), str(row % 2)])) for _ in header]
            for row in range(draw(st.integers(0, 4)))
        ]
        for row in rows:
            if draw(st.booleans()):
                row[draw(st.integers(0, len(row) - 1))] = draw(cells)
        return "\n".join(map(draw(st.sampled_from(",;\t")).join, [header, *rows]))

    return nearly() | st.lists(cells | st.sampled_from([*names, *",;\n\r"])).map("".join)


def odd_arrays(*shapes):
    kinds = "?", "i8", "f2", "f8", "c8", "U2", "S2", "M8[s]", "i1,f4"
    return arrays(st.sampled_from(kinds).map(np.dtype), st.sampled_from([(), (0,), *shapes]))


@st.composite
def damaged(draw, content):
    changed = bytearray(content)
    for _ in range(draw(st.integers(1, 3))):
        changed[draw(st.integers(0, len(content) - 1))] = draw(st.integers(0, 255))
    return bytes(changed)

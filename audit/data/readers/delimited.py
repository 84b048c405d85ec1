"""Delimited text as people save it: any usual separator, title lines, blank rows."""

import csv
import re
from collections.abc import Iterable, Iterator, Sequence
from io import BytesIO
from itertools import islice, pairwise
from pathlib import Path
from typing import NamedTuple

import pandas as pd
import pyarrow as pa
from pyarrow import csv as arrow_csv

from audit.common.errors import InputError, listed
from audit.common.files import ENCODING, not_text, read_bytes, text_lines
from audit.data.categorical import normalised

SEPARATORS = ",;\t|"
LINES_ABOVE_HEADER = 50
_CELLS_AT_ONCE = 1_000_000
_SEPARATORS_BY_CHANCE = 8
_QUOTE = "check that line for a separator or a quote inside a value"

csv.field_size_limit(2**31 - 1)


class Row(NamedTuple):
    line: int
    cells: list[str]
    """Stripped."""
    lines: Sequence[str] = ()
    """As written: several where a quoted value holds a line break."""

    @property
    def filled(self) -> list[str]:
        return [cell for cell in self.cells if cell]

    @property
    def width(self) -> int:
        """Up to the last cell that is not empty."""
        return max((place for place, cell in enumerate(self.cells, 1) if cell), default=0)

    def place_of(self, name: str) -> int:
        """Or -1."""
        names = list(map(normalised, self.cells))
        return names.index(normalised(name)) if normalised(name) in names else -1

    def hides_rows(self, separator: str, width: int) -> bool:
        """Whether it has several lines, of which the first and last would be rows unquoted."""
        if len(self.lines) < 2:
            return False
        widths = [[line.count(separator) + 1 for line in (self.lines[0], self.lines[-1])]]
        for place, cell in enumerate(self.cells):  # Other cells may hold a separator in quotes.
            if len(parts := cell.splitlines()) > 1:
                first, last = parts[0].count(separator), parts[-1].count(separator)
                widths.append([place + 1 + first, last + len(self.cells) - place])
        return [max(width, 1)] * 2 in widths


def stray_quote(path: Path, row: Row) -> InputError:
    return InputError(
        f"{path}, line {row.line}: a quote opens there and takes in what may be further rows: "
        f"{listed(line.strip()[:60] for line in row.lines)}. Remove the quote; if this is one "
        "value, remove its line breaks or save the file as .xlsx"
    )


def rows_of(path: Path, separator: str, encoding: str | None) -> Iterator[Row]:
    """Every line of the file is part of one row."""
    for row in _split(text_lines(path, encoding), separator):
        if len(row.lines) > 1:
            try:
                list(csv.reader(row.lines, delimiter=separator, skipinitialspace=True, strict=True))
            except csv.Error as error:
                raise stray_quote(path, row) from error
        yield row


def first_rows(path: Path, encoding: str | None) -> dict[str, list[Row]]:
    """The lines in which a header may stand, under each separator."""
    lines = list(islice(text_lines(path, encoding), LINES_ABOVE_HEADER))
    if not "".join(lines).strip():
        raise InputError(f"{path} is empty")
    if any("\0" in line for line in lines):
        raise not_text(path, encoding)
    return {separator: list(_split(lines, separator)) for separator in SEPARATORS}


def _split(lines: Iterable[str], separator: str) -> Iterator[Row]:
    taken: list[str] = []

    def noted() -> Iterator[str]:
        for line in lines:
            taken.append(line)
            yield line

    reader = csv.reader(noted(), delimiter=separator, skipinitialspace=True)
    for cells in reader:
        yield Row(reader.line_num - len(taken) + 1, list(map(str.strip, cells)), taken)
        taken = []


def has_column(path: Path, name: str) -> bool:
    return any(row.place_of(name) >= 0 for rows in first_rows(path, None).values() for row in rows)


def read_delimited(
    path: Path, known: str, columns: list[str] | None = None, encoding: str | None = None
) -> pd.DataFrame:
    """Every cell as stripped text, indexed by line number.

    The header is the line that names the column `known`, which also shows the separator.
    With `columns`, the file has no header.
    """
    return stripped(read_cells(path, known, columns, encoding))


def read_cells(
    path: Path, known: str, columns: list[str] | None = None, encoding: str | None = None
) -> pd.DataFrame:
    """As `read_delimited`, but names and cells keep the spaces around them."""
    first = first_rows(path, encoding)
    separator, start, names = layout(path, first, known, columns)
    table = _read_plain(path, encoding, separator, start, names)
    if table is None:
        rows = _unhidden(path, rows_of(path, separator, encoding), separator, len(names))
        below = (row for row in rows if row.line >= start and any(row.cells))
        table = as_frame(path, (_spaced(row, separator, len(names)) for row in below), names, known)
    else:
        _refuse_second_header(path, table, known)
    if not columns:
        header = next(row for row in first[separator] if row.line == start - 1)
        table.columns = pd.Index(_spaced(header, separator, len(names)).cells)
    table.attrs["separator"] = separator
    return table


def stripped(cells: pd.DataFrame) -> pd.DataFrame:
    table = pd.concat([column.str.strip() for _, column in cells.items()], axis=1)
    table.attrs = cells.attrs
    return table.set_axis(cells.columns.str.strip(), axis=1)


def _read_plain(
    path: Path, encoding: str | None, separator: str, start: int, names: list[str]
) -> pd.DataFrame | None:
    """Many times quicker, and None unless each line from `start` on is exactly one row."""
    try:
        *above, body = read_bytes(path).decode(encoding or ENCODING).split("\n", start - 1)
        unusual = "\0", "\ufeff", *([f"{separator} ", "\n "] if ' "' in body else [])
        has_bare_return = any(
            each.count("\r") != each.count("\r\n") for each in (body, "\n".join([*above, ""]))
        )
        if has_bare_return or len(above) < start - 1 or any(each in body for each in unusual):
            return None
        places = list(map(str, range(len(names))))
        found = arrow_csv.read_csv(
            BytesIO(body.encode()),
            arrow_csv.ReadOptions(column_names=places),
            arrow_csv.ParseOptions(delimiter=separator, ignore_empty_lines=False),
            arrow_csv.ConvertOptions(column_types=dict.fromkeys(places, pa.large_string())),
        )
    except ValueError:
        return None
    if len(found) != body.count("\n") + (not body.endswith("\n")):
        return None
    table: pd.DataFrame = found.to_pandas().set_axis(pd.RangeIndex(start, start + len(found)))
    return table.drop(index=_made_of(table, [""]).index).set_axis(names, axis=1)


def _spaced(row: Row, separator: str, width: int) -> Row:
    """With its cells as pandas splits them, unless a space stands before a quote."""
    cells = next(csv.reader(row.lines, delimiter=separator))
    is_same = [cell.strip() for cell in cells] == row.cells
    return Row(row.line, cells[:width] + row.cells[width:]) if is_same else row


def _made_of(table: pd.DataFrame, texts: list[str]) -> pd.DataFrame:
    """The rows that have no other text in any cell."""
    for place in range(table.shape[1]):
        table = table[table.iloc[:, place].str.strip().isin(texts)] if len(table) else table
    return table


def _refuse_second_header(path: Path, table: pd.DataFrame, known: str) -> None:
    again = _made_of(table, [*table.columns, ""])  # In any order.
    for line, cells in zip(again.index, again.to_numpy().tolist(), strict=True):
        if Row(0, cells).place_of(known) >= 0:
            raise InputError(f"{path}, row {line} repeats the header; remove it")


def _unhidden(path: Path, rows: Iterator[Row], separator: str, width: int) -> Iterator[Row]:
    """Refuses quotes that take in rows. Of many texts with line breaks, a few fit by chance."""
    wrapped, hiding = 0, []
    for row in rows:
        if len(row.lines) > 1:
            wrapped += 1
            if row.hides_rows(separator, width):
                hiding.append(row)
                all_fit = all(line.count(separator) + 1 == width for line in row.lines[1:-1])
                if all_fit and (width - 1) * len(row.lines) > _SEPARATORS_BY_CHANCE:
                    raise stray_quote(path, row)
        yield row
    if hiding and len(hiding) >= wrapped / 2:
        raise stray_quote(path, hiding[0])


def as_frame(path: Path, rows: Iterator[Row], names: list[str], known: str) -> pd.DataFrame:
    """Of the rows below the header. Only blank ones are left out."""
    blocks, count, named = [], len(names), Row(0, names).width
    while block := list(islice(rows, _CELLS_AT_ONCE // count + 1)):
        block = [row for row in block if any(row.cells)]
        for row in block:
            if len(cells := row.cells) != count:
                if any(cells[count:]) or len(cells) < named:
                    fault = "more" if len(cells) > count else "fewer"
                    raise InputError(
                        f"{path}, line {row.line}: {fault} cells than columns; {_QUOTE}, and that "
                        f"it has all {named} cells"
                    )
                cells[:] = (cells + [""] * count)[:count]
        lines = [row.line for row in block]
        blocks.append(pd.DataFrame([row.cells for row in block], lines, range(count), dtype=str))
    table = pd.concat(blocks) if blocks else pd.DataFrame(columns=range(count), dtype=str)
    table.columns = pd.Index(names)
    _refuse_second_header(path, table, known)
    return table


def layout(
    path: Path, readings: dict[str, list[Row]], known: str, columns: list[str] | None
) -> tuple[str, int, list[str]]:
    """The separator, the first line below the header, and the names of the columns."""
    found = [(separator, row) for separator, rows in readings.items() for row in rows]
    if columns:
        fitting = [each for each in found if len(each[1].cells) == len(columns)]
        if not fitting:
            widest = max((len(row.cells) for _, row in found), default=0)
            raise InputError(
                f"data.columns has {len(columns)} names, and {path} has {widest} columns"
            )
        separator, first = fitting[0]
        if stray := _row_above(readings[separator], first, known):
            raise InputError(
                f"{path}, line {stray.line} has {len(stray.cells)} cells, and data.columns has "
                f"{len(columns)} names; correct the line, or remove it if it is a title"
            )
        return separator, first.line, columns
    headers = [each for each in found if each[1].place_of(known) >= 0]
    if not headers:
        widest_line = max((row.cells for _, row in found), key=len, default=[])
        raise InputError(
            f"{path} has no column {known!r}; its header seems to be {listed(widest_line, 12)}. "
            "For a file with no header, list the names in data.columns"
        )
    separator, header = max(headers, key=lambda each: len(each[1].filled))
    if stray := _row_above(readings[separator], header, known):
        raise InputError(
            f"{path}: the header is in line {header.line}, and the line above it, in line "
            f"{stray.line}, looks like a row; keep one header, at the top, or leave a blank line "
            "between a title and the header"
        )
    return separator, header.line + 1, header.cells


def _row_above(rows: list[Row], header: Row, known: str) -> Row | None:
    """The last line above the header that is no title: a wide one, or one under another header."""
    above, count = [row for row in rows if row.line <= header.line], len(header.filled)
    wide, stray = min(count, max(3, count // 2 + 1)), None
    for place, (row, following) in enumerate(pairwise(above)):
        has_number = any(re.fullmatch(r"[-+]?\d+([.,]\d+)?", cell) for cell in row.cells)
        set_apart = not following.filled and not has_number
        under_header = any(len(r.filled) > 1 and r.place_of(known) >= 0 for r in above[:place])
        if (
            (len(row.filled) >= wide and not set_apart)
            or (under_header and len(row.filled) > 1)
            or len(row.lines) > 2
        ):
            stray = row
    return stray

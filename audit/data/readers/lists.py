"""A list of ids as people send it. Each line is an id, cannot be one, or is named in an error."""

import re
from collections.abc import Iterator
from pathlib import Path

from audit.common.errors import Faults, InputError, listed
from audit.data.categorical import check_once, normalised
from audit.data.people import People
from audit.data.readers.delimited import SEPARATORS, Row, first_rows, rows_of, stray_quote
from audit.data.readers.workbooks import is_workbook, read_sheets

_MOST_FAULTS = 10
_DATE = r"\d{4}-\d\d-\d\d([ T][\d:]+)?|\d\d?[./]\d\d?[./]\d{4}"
_YEAR = r"(?<= )20\d\d\b"


def read_ids(path: Path, column: str, people: People, encoding: str | None = None) -> list[str]:
    """From text or every sheet of a workbook: a table with the data's id column, or one column.

    `people` are those of the data. They show whether a first line is a heading or an id.
    """
    if is_workbook(path):
        parts = {f"{path}, sheet {name!r}": rows for name, rows in read_sheets(path).items()}
    else:
        parts = {str(path): _text_rows(path, column, people, encoding)}
    faults, ids = Faults(), list[str]()
    for where, rows in parts.items():
        ids += _ids([row for row in rows if row.filled], where, column, people, faults)
    if (more := len(faults) - _MOST_FAULTS) > 0:
        faults[_MOST_FAULTS:] = [f"{path} has {more:,} more such lines"]
    faults.raise_any()
    if not ids:
        raise InputError(f"{path} lists no ids; give one to a line")
    return ids


def _text_rows(path: Path, column: str, people: People, encoding: str | None) -> list[Row]:
    widths = {
        separator: max((len(row.cells) for row in rows if row.place_of(column) >= 0), default=0)
        for separator, rows in first_rows(path, encoding).items()
    }
    separator = max(SEPARATORS, key=widths.__getitem__) if max(widths.values()) > 1 else ","
    rows = list(rows_of(path, separator, encoding))
    for row in rows:
        later = (cell for line in row.lines[1:] for cell in line.split(separator))
        if row.hides_rows(separator, widths[separator]) or any(
            people.similar(cell) for cell in later
        ):
            raise stray_quote(path, row)
    if widths[separator] > 1:
        return rows
    return [row._replace(cells=[cell.strip("; \t") for cell in row.cells]) for row in rows]


def _ids(rows: list[Row], where: str, column: str, people: People, faults: Faults) -> Iterator[str]:
    first = next((row for row in rows if row.place_of(column) >= 0), None)
    header: Row | None = None
    captions, begun = set[str](), False
    for row in rows:
        at, text = f"{where}, line {row.line}", normalised(" ".join(row.filled))
        with faults.gathered():
            if _is_header(row, header, column, people):
                header = row
                _check_header(row, at, column, people)
            elif text in captions or (
                not (begun or header) and all(_is_caption(c, column, people) for c in row.filled)
            ):
                captions.add(text)
            elif header and len(header.filled) > 1:
                yield _under(header, row, at, column, people)
            elif first and not header and len(row.filled) > 1:
                raise InputError(
                    f"{at} looks like a row, {listed(row.filled)}, above the header in line "
                    f"{first.line}; move the header to the top, or remove the line if it is a title"
                )
            else:
                begun = True
                yield _alone(row, at, column, people)


def _is_header(row: Row, current: Row | None, column: str, people: People) -> bool:
    """Under a header, the column's name may also be a note beside an id."""
    if row.place_of(column) < 0 or current is None:
        return row.place_of(column) >= 0
    place = current.place_of(column)
    cells = row.cells[place : place + 1]
    return row.place_of(column) == place or all(_is_caption(c, column, people) for c in cells)


def _check_header(row: Row, at: str, column: str, people: People) -> None:
    check_once((name for name in map(normalised, row.cells) if name == normalised(column)), at)
    if ids := [cell for cell in row.filled if people.named(cell)]:
        raise InputError(
            f"{at} reads as a header, and {listed(ids)} is also an id in the data; put a header "
            "above it or rename that column, or give the ids as a list in the audit file"
        )


def _is_caption(text: str, column: str, people: People) -> bool:
    """Whether it is a title or a heading that cannot be an id, not even a mistyped one."""
    undated = re.sub(_DATE, "", text)
    if people.named(text) or people.near(undated) or people.could_be_in(re.sub(_YEAR, "", undated)):
        return False
    if not text or re.fullmatch(f"{_DATE}|sep=.?", text):
        return True
    if people.are_words:
        return bool(_words(text) & (_words(column) | {"id", "ids"}))
    is_sentence = " " in text and re.search(r"(?<!\S)[^\W\d_]{3,}[.:]?(?!\S)", text)
    return bool(is_sentence or re.fullmatch(r"[^\d@]+|[^\W\d]{5,}1", text))  # As in Column1.


def _words(text: str) -> set[str]:
    return set(re.findall(r"[^\W_]+", normalised(text)))


def _under(header: Row, row: Row, at: str, column: str, people: People) -> str:
    place, width = header.place_of(column), header.width
    # A missing cell may have moved another into the id's place, unless the id comes first.
    if row.width > width or (place > 0 and len(row.cells) < width):
        raise InputError(
            f"{at} does not fit the {width} columns of the header in line {header.line}: "
            f"{listed(row.filled)}; give it one cell for each, and quote a value with a separator"
        )
    if not row.cells[place]:
        raise InputError(
            f"{at} has nothing under {column!r}, only {listed(row.filled)}; fill in the id, or "
            "remove the line"
        )
    if not people.named(row.cells[place]) and (ids := list(filter(people.named, row.filled))):
        raise InputError(
            f"{at}: the data has no id {row.cells[place]!r}, but it has {listed(ids)} of another "
            f"column; put the id under {column!r}, or remove the other cells of this line"
        )
    return row.cells[place]


def _alone(row: Row, at: str, column: str, people: People) -> str:
    name, *more = row.filled
    if more or (re.search(r"[;\t\r\n]", name) and not people.named(name)):
        raise InputError(
            f"{at} has several values, {listed(row.filled)}, and no header says which is the id; "
            f"name that column {column!r}, or give one id to a line"
        )
    return name

"""The sheets of an Excel workbook, as rows of text."""

import warnings
from datetime import datetime
from io import BytesIO
from pathlib import Path
from typing import Any

from audit.common.errors import InputError
from audit.common.files import read_bytes
from audit.data.readers.delimited import Row


def is_workbook(path: Path) -> bool:
    return path.suffix.lower() == ".xlsx"


def read_sheets(path: Path, decimal: str = ".") -> dict[str, list[Row]]:
    """Every sheet that is not empty, with hidden sheets and rows. No formula is computed."""
    content = read_bytes(path)
    try:
        values, formulas = _cells(content, data_only=True), _cells(content, data_only=False)
    except Exception as error:  # A parser meets a damaged file with errors of every type.
        raise InputError(
            f"cannot read {path} as a workbook: {error}; save it as .xlsx, without a password"
        ) from error
    sheets = {}
    for name, rows in values.items():
        for row, written in zip(rows, formulas[name], strict=True):
            for cell, source in zip(row, written, strict=True):
                if source.data_type == "f" and cell.value is None and cell.data_type == "n":
                    raise InputError(
                        f"{path}, sheet {name!r}: the formula in {source.coordinate} has no stored "
                        "value; open the file in a spreadsheet and save it"
                    )
        width = max(map(len, rows), default=0)
        sheets[name] = [
            Row(line, [_text(cell.value, decimal) for cell in row] + [""] * (width - len(row)))
            for line, row in enumerate(rows, 1)
        ]
    return {name: rows for name, rows in sheets.items() if any(row.filled for row in rows)}


def _cells(content: bytes, data_only: bool) -> dict[str, list[Any]]:
    from openpyxl import load_workbook

    with warnings.catch_warnings(action="ignore"):  # They concern styles, which we do not read.
        sheets = load_workbook(BytesIO(content), read_only=True, data_only=data_only).worksheets
        for sheet in sheets:
            sheet.reset_dimensions()  # Some programs state too few rows.
        return {sheet.title: list(sheet.iter_rows()) for sheet in sheets}


def _text(value: object, decimal: str) -> str:
    if isinstance(value, datetime):
        return str(value).removesuffix(" 00:00:00")
    if isinstance(value, bool) or not isinstance(value, int | float):
        return "" if value is None else str(value).strip()
    # A spreadsheet keeps 15 digits. The exponent shows that an id may have had more.
    text = f"{value:.15E}" if abs(value) >= 1e15 else str(value).removesuffix(".0")
    return text.replace(".", decimal)

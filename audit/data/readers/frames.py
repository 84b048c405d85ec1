"""A table's file, of any kind, as a DataFrame."""

import json
from pathlib import Path

import pandas as pd

from audit.common.errors import InputError, listed
from audit.common.files import text_lines
from audit.config.settings import DataSettings
from audit.data.categorical import normalised
from audit.data.ids import check_clients_differ, id_texts
from audit.data.readers.binary import is_parquet, read_parquet
from audit.data.readers.delimited import LINES_ABOVE_HEADER, as_frame, layout, read_cells
from audit.data.readers.workbooks import is_workbook, read_sheets


def read_frame(path: Path, label: str, settings: DataSettings) -> pd.DataFrame:
    """As it is written. Only a file without types has a `separator` in `attrs`, perhaps empty."""
    if is_parquet(path):
        return read_parquet(path)
    if path.suffix.lower() == ".jsonl":
        return _read_json_lines(path, settings)
    if not is_workbook(path):
        return read_cells(path, label, settings.columns, settings.encoding)
    table = _read_sheet(path, label, settings)
    table.attrs["separator"] = ""
    return table


def with_text_ids(table: pd.DataFrame, settings: DataSettings, where: object) -> pd.DataFrame:
    """A copy whose people and clients are named by text, so that no later step can round them."""
    table = table.copy(deep=False)
    for place, name in enumerate(table.columns):
        if _holds_ids(name, settings):
            texts = id_texts(table.iloc[:, place], f"{where}, column {name!r}")
            table.isetitem(place, texts.array)
            is_client = settings.client and normalised(name) == normalised(settings.client)
            if is_client and settings.similar_ids == "different_people":
                check_clients_differ(texts)
    return table


def _holds_ids(column: object, settings: DataSettings) -> bool:
    return any(
        normalised(column) == normalised(name) for name in (settings.id, settings.client) if name
    )


def _read_sheet(path: Path, label: str, settings: DataSettings) -> pd.DataFrame:
    sheets = read_sheets(path, settings.decimal or ".")
    if not sheets:
        raise InputError(f"{path} is empty")
    chosen = [name for name in sheets if normalised(name) == normalised(settings.sheet or name)]
    if len(chosen) != 1:
        raise InputError(
            f"{path} has the sheets {listed(sheets, 12)}; set data.sheet to the one that holds all "
            "the rows"
        )
    rows = sheets[chosen[0]]
    _, start, names = layout(path, {"": rows[:LINES_ABOVE_HEADER]}, label, settings.columns)
    return as_frame(path, iter(rows[start - 1 :]), names, label)


def _read_json_lines(path: Path, settings: DataSettings) -> pd.DataFrame:
    records = {}
    for line, text in enumerate(text_lines(path, settings.encoding), 1):
        if not text.strip():
            continue
        remedy = "give one JSON object to a line"
        try:
            record = json.loads(text)
        except (ValueError, RecursionError) as error:
            raise InputError(f"{path}, line {line}: {text.strip()!r:.60}; {remedy}") from error
        if not isinstance(record, dict):
            raise InputError(f"{path}, line {line}: {record!r:.60}; {remedy}")
        records[line] = {
            key: json.dumps(value) if isinstance(value, list | dict) else value
            for key, value in record.items()
        }
    # Left to pandas, one gap would turn a column of long ids into floats.
    table = pd.DataFrame(list(records.values()), list(records), dtype=object)
    ids = {name: table[name] for name in table.columns if _holds_ids(name, settings)}
    return table.infer_objects().assign(**ids)

"""The column of texts that `data.text` names."""

from pathlib import Path

import pandas as pd

from audit.common.errors import Faults, InputError, listed
from audit.config.settings import DataSettings
from audit.data.categorical import normalised
from audit.data.examples import Examples


def read_texts(features: pd.DataFrame, path: Path, settings: DataSettings) -> Examples:
    """`features` are the columns without another purpose. A text such as `NA` is a text."""
    if settings.text is None:
        raise InputError(f"data.text is missing; name the column of {path} that holds the text")
    if normalised(settings.text) not in features.columns:
        raise InputError(
            f"data.text: {path} has no column {settings.text!r} beside those that other settings "
            f"name; it has {listed(features.columns, 12) or 'no other'}"
        )
    if settings.categorical:
        raise InputError("data.categorical does not apply to a model of text; remove it")
    column, where = features[normalised(settings.text)], f"{path}, column {settings.text!r}"
    texts = ["" if pd.isna(cell) else str(cell) for cell in column.tolist()]
    rows = dict(zip(column.index, texts, strict=True))
    empty = [row for row, text in rows.items() if not text.strip()]
    broken = [row for row, text in rows.items() if text.encode(errors="ignore").decode() != text]
    Faults(
        f"{where}: {fault} in row {listed(found)}; {remedy}, or remove the row"
        for fault, found, remedy in (
            ("no text", empty, "fill it in"),
            ("half of a Unicode surrogate pair", broken, "correct it"),
        )
        if found
    ).raise_any()
    return Examples.of_texts(texts, list(column.index))

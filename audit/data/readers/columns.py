"""The columns of a table as features: a number, or an input for each category."""

from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from audit.common import limits
from audit.common.errors import Faults, InputError
from audit.data.categorical import Categorical, check_size

MISSING = ("", "?", "-", "–", "—", ".", "na", "n/a", "#n/a", "nan", "null", "<na>", "\\n")

REMEDY = "correct it, or list the column in data.categorical or data.ignore"
_NUMBER_LIKE = r"[-+(]?[$€£¥]? ?[-+]?\d[\d.,' ’_]*\)? ?(?:[%$€£¥]|[A-Z]{3})?-?"
_DIGITS = r"[-+]?[\d.,' ]*\d(?:[eE][-+]?\d+)?"
_GROUPED = {
    mark: rf"[-+]?[1-9]\d{{0,2}}(?:[{other} ']\d{{3}})+(?:[{mark}]\d+)?"
    for mark, other in (".,", ",.")
}


@dataclass(frozen=True)
class Cells:
    """A table's feature columns as they were read, and the settings that say how to type them."""

    table: pd.DataFrame
    path: Path
    decimal: str | None
    categorical: frozenset[str]


def typed_table(cells: Cells) -> pd.DataFrame:
    faults, columns = Faults(), {}
    for name, column in cells.table.items():
        with faults.gathered():
            where = f"{cells.path}, column {name!r}"
            columns[name] = _typed(column, where, cells.decimal, name in cells.categorical)
    faults.raise_any()
    check_size(len(cells.table), len(columns), cells.path)
    return pd.DataFrame(columns)


def encoded(cells: Cells) -> NDArray[np.float32]:
    """[rows, features], with an input for every category and gap of any row."""
    table, faults, blocks = typed_table(cells), Faults(), []
    for name, column in table.items():
        with faults.gathered():
            if column.dtype == object:
                where = f"{cells.path}, column {name!r}"
                _check_categories(column, where, name in cells.categorical)
            blocks.append(features(column, np.ones(len(table), dtype=bool)))
    faults.raise_any()
    check_size(len(table), sum(block.shape[1] for block in blocks), cells.path)
    return np.hstack(blocks)


def _typed(column: pd.Series, where: str, decimal: str | None, categorical: bool) -> pd.Series:
    """Numbers, or words as they are spelt; NaN where a value is missing."""
    numbers = None if categorical else numbers_in(column, where, decimal, REMEDY)
    if numbers is None:
        return column.astype(object).mask(is_missing(column))
    check_finite(column, numbers, where)
    return pd.Series(numbers, column.index)


def check_finite(cells: pd.Series, numbers: NDArray[np.float64], where: str) -> None:
    if len(wild := cells[np.abs(numbers) > np.finfo(np.float32).max]):
        raise InputError(
            f"{_cell(where, wild)} is not a finite number; correct it or leave it blank"
        )


def features(column: pd.Series, kept: NDArray[np.bool_]) -> NDArray[np.float32]:
    """[rows, features] of a typed column. Only the `kept` rows decide which features there are.

    Numbers get a second feature to mark gaps. A category that no kept row has is all zeros.
    """
    if column.dtype == object:
        codes = Categorical.loose(column.fillna("")).codes
        return np.equal.outer(codes, np.unique(codes[kept])).astype(np.float32)
    gaps = column.isna().to_numpy()
    return np.column_stack([column, gaps] if gaps[kept].any() else [column]).astype(np.float32)


def is_missing(column: pd.Series) -> pd.Series:
    if pd.api.types.is_numeric_dtype(column):
        return column.isna()
    return column.isna() | column.astype(str).str.lower().isin(MISSING)


def _cell(where: str, cells: pd.Series) -> str:
    return f"{where}, row {cells.index[0]}: {cells.iloc[0]!r:.60}"


def numbers_in(
    column: pd.Series, where: str, decimal: str | None, remedy: str
) -> NDArray[np.float64] | None:
    """None for a column of words."""
    if pd.api.types.is_numeric_dtype(column):
        return column.to_numpy(np.float64, na_value=np.nan)
    text = column.astype(str)
    if decimal != "," and column.attrs.get("separator") != ";":
        with suppress(ValueError):  # Most columns are plain, and this is several times quicker.
            numbers = text.mask(is_missing(column)).astype("float64[pyarrow]")
            return np.asarray(numbers.to_numpy(na_value=np.nan), np.float64)
    spellings = text[~is_missing(column)].drop_duplicates()
    plain, readings = _plain(spellings), _readings(spellings, decimal)
    whole = [reading for reading in readings if reading.notna().all()]
    unclear = spellings[whole[0] != whole[1]] if len(whole) == 2 else spellings[:0]
    if len(unclear) and (column.attrs.get("separator") == ";" or unclear.str.contains(",").any()):
        raise InputError(
            f'{_cell(where, unclear)} can be read in two ways; set data.decimal to "." or ","'
        )
    if whole:
        return text.map(pd.Series(whole[0].array, spellings.array)).to_numpy(np.float64)
    best = max(readings, key=lambda reading: reading.count())
    number_like = spellings[best.notna() | plain.str.fullmatch(_NUMBER_LIKE)]
    if text.isin(number_like).sum() > text.isin(spellings).sum() / 2:
        raise InputError(
            f"{_cell(where, spellings[best.isna()])} is not a plain number, in a column of "
            f"numbers; {remedy}"
        )
    return None


def has_local_numbers(text: pd.Series) -> bool:
    """Whether all of it is numbers, of which some have a decimal mark or grouped digits."""
    plain = _plain(text.str.strip())
    plain = plain[~is_missing(plain)]
    return bool(plain.str.fullmatch(_DIGITS).all() and plain.str.contains("[., ']").any())


def likeliest_numbers(text: pd.Series) -> pd.Series:
    """For cells that have no setting to say. If both marks fit, theirs is the decimal mark."""
    with suppress(ValueError):
        return text.astype("float64[pyarrow]")
    point, comma = _readings(text, None)
    return max((comma, point) if text.str.contains(",").any() else (point,), key=pd.Series.count)


def _readings(text: pd.Series, decimal: str | None) -> list[pd.Series]:
    """The numbers under each decimal mark that it may have, the point first. NaN is no number."""
    return [_read(_plain(text), mark) for mark in decimal or ".,"]


def _plain(text: pd.Series) -> pd.Series:
    return text.str.replace("−", "-").str.replace("[\u00a0\u202f]", " ", regex=True)


def _read(text: pd.Series, mark: str) -> pd.Series:
    """With this decimal mark, and the other or a space between thousands; NaN where that fails."""
    other = "," if mark == "." else "."
    text = text.mask(
        text.str.fullmatch(_GROUPED[mark]), text.str.replace(f"[{other} ']", "", regex=True)
    )
    text = text.mask(text.str.contains(other, regex=False), "").str.replace(mark, ".")
    return pd.to_numeric(text, errors="coerce").astype(np.float64)


def _check_categories(column: pd.Series, where: str, declared: bool) -> None:
    text = column.fillna("").astype(str)
    distinct = text.nunique()
    if distinct > limits.CATEGORIES or (not declared and distinct > max(20, len(text) // 2)):
        raise InputError(
            f"{where} has {distinct:,} different texts, such as {text.iloc[0]!r:.60}, too many for "
            f"categories (at most {limits.CATEGORIES:,}); name it as data.id, or list it in "
            "data.ignore"
        )
    check_size(len(text), distinct, where)

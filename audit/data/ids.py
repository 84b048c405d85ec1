"""The form in which ids are compared, and the ids that have lost digits on their way here."""

import re
import unicodedata

import numpy as np
import pandas as pd

from audit.common.errors import InputError, listed
from audit.data.categorical import Categorical

_WHOLE_NUMBER = re.compile(r"([0-9]+)(?:\.00?)?")  # 1.000 may be a thousand.
_ROUNDED = r"\s*-?\d(?:[.,]\d+[eE]\+?|[eE]\+)\d+\s*"


def canonical_id(name: str, exact: bool = False) -> str:
    """The one form in which ids are compared. Hashes of it may be stored, so it must not change.

    Case, Unicode forms, invisible marks and stray spaces do not count, nor do a whole number's
    leading zeros and `.0`. With `exact`, for data in which `K1` and `k1` or `007` and `7` are two
    people, only the spaces around an id and the way its accents are encoded do not count.
    """
    if exact:
        return unicodedata.normalize("NFC", name).strip()
    if name.isascii() and name.isalnum():  # Most ids, of which there may be millions.
        return name.lstrip("0") or "0" if name.isdigit() else name.lower()
    if not name.isascii():
        visible = "".join(sign for sign in name if unicodedata.category(sign) != "Cf")
        name = unicodedata.normalize("NFKC", unicodedata.normalize("NFKC", visible).casefold())
    name = " ".join(name.lower().split())
    number = _WHOLE_NUMBER.fullmatch(name)
    return number[1].lstrip("0") or "0" if number else name


def id_texts(cells: pd.Series, where: str) -> pd.Series:
    """Ids of any type as text, with their gaps. Refuses those that may have been rounded."""
    if isinstance(cells.dtype, pd.CategoricalDtype):
        cells = pd.Series(np.asarray(cells), cells.index)
    if cells.dtype.kind in "iubM":
        return cells.astype(str).mask(cells.isna())
    if not isinstance(cells.dtype, pd.StringDtype):
        kind = getattr(cells.dtype, "numpy_dtype", None) if cells.dtype.kind == "f" else None
        values = cells.to_numpy(kind, na_value=np.nan) if kind else cells.to_numpy()
        cells = pd.Series(map(_text, values), cells.index, dtype=object).mask(cells.isna())
    if len(rounded := cells[cells.astype(str).str.fullmatch(_ROUNDED, na=False)]):
        raise InputError(
            f"{where}: {len(rounded):,} of the ids may have lost digits, as long numbers do in a "
            f"spreadsheet or a column of floats: {listed(rounded.unique())}. Export them again "
            "from their source, as text"
        )
    return cells


def check_clients_differ(names: pd.Series) -> None:
    """Clients are compared as classes are, which must not join those declared to be different."""
    spellings = names.dropna().astype(str).str.strip().drop_duplicates()
    codes = pd.Index(Categorical.loose(spellings).codes)
    if len(alike := spellings[codes.duplicated(keep=False)]):
        raise InputError(
            f"data.client: {listed(alike)} differ only in case or zeros, which does not tell "
            "clients apart; give each client a name of its own, spelt one way"
        )


def _text(value: object) -> str:
    if isinstance(value, bytes):
        return value.decode(errors="backslashreplace")
    if not isinstance(value, float | np.floating):
        return str(value)
    if abs(np.spacing(value)) > 1:  # Neighbouring whole numbers share such a float.
        return f"{value:.15E}"
    return np.format_float_positional(value, trim="-")

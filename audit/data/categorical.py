"""Columns of names, such as classes and ids, and the checks that every reader makes. No torch."""

import unicodedata
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from audit.common import limits
from audit.common.errors import InputError, listed

Indices = NDArray[np.int64]


def normalised(name: object) -> str:
    """The form in which names are compared: without case, stray spaces or invisible marks."""
    text = unicodedata.normalize("NFKC", str(name)).replace("\u200b", "").replace("\ufeff", "")
    return " ".join(text.casefold().split())


def check_once(columns: Iterable[str], path: object) -> None:
    if twice := [name for name, count in Counter(columns).items() if count > 1]:
        raise InputError(f"{path} has more than one column {listed(twice)}; rename one")


@dataclass(frozen=True)
class Categorical:
    """A column of names, as an index into their sorted list for each row."""

    codes: Indices
    names: list[str]
    numbers: list[str] | None = None
    """What the file calls each name, where it holds numbers that stand for the names."""
    spellings: "Categorical | None" = field(default=None, compare=False)
    """Each row as it is written, where several spellings make one name."""

    @classmethod
    def exact(cls, values: ArrayLike) -> "Categorical":
        """For ids, in which case and leading zeros may matter."""
        is_text = isinstance(values, pd.Series) and isinstance(values.dtype, pd.StringDtype)
        texts = pd.Series(values if is_text else np.asarray(values)).astype(str)
        codes, names = pd.factorize(texts, sort=True)
        return cls(codes.astype(np.int64), names.tolist())

    @classmethod
    def loose(cls, values: ArrayLike) -> "Categorical":
        """For classes and categories: `Yes` is `yes`, `1.0` is `1`, and numbers sort as such."""
        exact = cls.exact(values)
        keys = [_key(name) for name in exact.names]
        spelled = dict(zip(reversed(keys), reversed(exact.names), strict=True))
        places = {key: place for place, key in enumerate(sorted(spelled))}
        names = [f"{key[1]:.15g}" if key[0] == 0 else spelled[key] for key in places]
        codes = np.array([places[key] for key in keys], dtype=np.int64)[exact.codes]
        return cls(codes, names, spellings=exact)

    def among(self, rows: NDArray[np.bool_]) -> "Categorical":
        """Only the names that these rows have, as they spell them. Any other gets the code -1."""
        used, places = np.unique(self.codes[rows]), np.full(len(self.names), -1, dtype=np.int64)
        places[used] = np.arange(len(used))
        names = [self.names[code] for code in used]
        if spelt := self.spellings:
            names = Categorical.loose(
                [spelt.names[code] for code in np.unique(spelt.codes[rows])]
            ).names
        numbers = self.numbers and [self.numbers[code] for code in used]
        return Categorical(places[self.codes], names, numbers)

    def find(self, wanted: Iterable[str], what: str) -> list[int]:
        """The codes of these names, once each, in the order given."""
        spellings = (*enumerate(self.numbers or ()), *enumerate(self.names))
        places = {_key(name): place for place, name in spellings}
        if unknown := [name for name in wanted if _key(name) not in places]:
            raise InputError(
                f"{what}: the data has no {listed(unknown)}; it has {listed(self.names, 12)}"
            )
        return list(dict.fromkeys(places[_key(name)] for name in wanted))


def _key(name: str) -> tuple[int, float, str]:
    number = pd.to_numeric(name, errors="coerce")
    is_number = np.isfinite(number) and abs(number) < 1e15
    return (0, float(number), "") if is_number else (1, 0, normalised(name))


def class_labels(values: ArrayLike, where: str) -> Categorical:
    distinct = pd.Series(np.asarray(values)).nunique()
    if distinct > min(limits.CLASSES, max(10, np.size(values) // 2)):
        raise InputError(
            f"{where} has {distinct:,} different values in {np.size(values):,} rows, too many for "
            f"classes (at most {limits.CLASSES:,}); "
            'for numbers, set data.task = "regression"'
        )
    labels = Categorical.loose(values)
    if len(labels.names) < 2:
        raise InputError(f"{where} has only the class {listed(labels.names)}; two are needed")
    return labels


def check_size(rows: int, features: int, where: object) -> None:
    if not 0 < rows <= limits.ROWS or not 0 < rows * features <= limits.INPUT_VALUES:
        raise InputError(
            f"{where} has {rows:,} rows of {features:,} features; an audit takes 1 to "
            f"{limits.ROWS:,} rows and 1 to {limits.INPUT_VALUES:,} values"
        )

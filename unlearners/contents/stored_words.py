"""Categories, words and ids that only requested rows have, as text in a model."""

import json
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from decimal import Decimal
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from unlearners.contents.erasure import Erasure
from unlearners.contents.parts import is_estimator, parts
from unlearners.contents.stages import Stage
from unlearners.learners.estimator import EstimatorLearner, Fitted

Mask = NDArray[np.bool_]

_LONG = 6
"""Characters that a booster's bytes do not spell by chance."""
_WORD = re.compile(r"[^\W_]+")
_PRINTABLE = re.compile(rb"[^\x00-\x1f\x7f]{%d,}" % _LONG)


class Texts:
    """All text among some parts of a model."""

    def __init__(self, found: Iterable[Any]) -> None:
        self.strings: set[str] = set()
        self._runs: set[bytes] = set()
        for part in found:
            if isinstance(part, str):
                self.strings.add(part)
            elif isinstance(part, np.ndarray) and part.dtype.kind == "U":
                self.strings.update(part.ravel().tolist())
            elif isinstance(part, bytes | bytearray) or (
                isinstance(part, np.ndarray) and part.dtype.kind == "S"
            ):
                self._runs.update(_PRINTABLE.findall(bytes(part)))

    @cached_property
    def _text(self) -> str:
        return "\n".join(self.strings)

    @cached_property
    def _words(self) -> set[str]:
        return set(_WORD.findall(self._text))

    @cached_property
    def _bytes(self) -> bytes:
        return b"\n".join(self._runs)

    def spell(self, term: str) -> bool:
        """Whether it stands anywhere in them. Never for a term that could do so by chance."""
        if not is_distinctive(term):
            return len(term) > 1 and term.isalpha() and term in self.strings
        if len(term) >= _LONG and term.encode(errors="replace") in self._bytes:
            return True
        return any(
            self._words.issuperset(_WORD.findall(form))
            and re.search(rf"(?<![^\W_]){re.escape(form)}(?![^\W_])", self._text)
            for form in {term, json.dumps(term)[1:-1]}
        )


def is_distinctive(term: str) -> bool:
    """Numbers and short words occur in any library's own text."""
    if not re.search(r"[^\W\d_eE]", term):
        return False
    return len(term) >= (4 if re.search(r"\d", term) else _LONG)


def ids_in(texts: Texts, erasure: Erasure) -> Mask:
    """An id that is a plain word may be a checkpoint's own."""
    found = {each for each in set(erasure.ids) if not each.isalpha() and texts.spell(each)}
    return np.array([each in found for each in erasure.ids or [""] * len(erasure.requested)], bool)


def words_in_estimator(model: Fitted, found: list[Stage], erasure: Erasure) -> Mask:
    """Requested rows with a category, word or id that no retained row has, and the model holds."""
    retained, stored = len(erasure.retain), np.zeros(len(erasure.requested), dtype=bool)
    # Categories are often cast before the split, so other people's held-out rows can add some.
    held_out = _held_out_terms(erasure, model)
    for stage in found:
        if stage.inputs is not None:
            stored |= _learnt(stage, retained) | _in_booster(stage, erasure, held_out)
    # What the user listed by hand was learnt from no row.
    listed = Texts([*held_out, *(each for stage in found for each in _settings(stage.estimator))])
    return stored | spelt(Texts(parts(model.estimator)), model, erasure, listed)


def spelt(texts: Texts, model: Fitted, erasure: Erasure, listed: Texts | None = None) -> Mask:
    """Requested rows whose own terms are in these texts, and in none of a retrained model's."""
    table, retained = _table(erasure, model), len(erasure.retain)
    words = _categories(table)
    terms: dict[str, list[int]] = {}
    for name, column in words.items():
        kept = set(column.iloc[:retained].dropna())
        for row, cell in enumerate(column.iloc[retained:]):
            if pd.notna(cell) and cell not in kept:
                for term in (*_spellings(name, cell), *_WORD.findall(str(cell))):
                    terms.setdefault(term, []).append(row)
    for row, each in enumerate(erasure.ids):
        terms.setdefault(each, []).append(row)
    stored = np.zeros(len(erasure.requested), dtype=bool)
    held = [term for term in terms if texts.spell(term) and not (listed and listed.spell(term))]
    if held and erasure.retrained is not None:
        public = _public_text(words.iloc[:retained], table, model)
        usual = Texts(parts(erasure.retrained))
        # Another library than the learner's has words of its own, which we cannot tell apart.
        is_alike = _libraries(model.estimator) <= _libraries(erasure.retrained)
        for term in held:
            is_ours = usual.spell(term) or _letters(term) in public
            if not is_ours and (is_alike or not term.isidentifier()):
                stored[terms[term]] = True
    return stored


def _held_out_terms(erasure: Erasure, model: Fitted) -> list[Any]:
    if not len(erasure.held_out):
        return []
    table = pd.DataFrame(model.inputs(erasure.held_out))
    return [
        term
        for name, column in _categories(table).items()
        for cell in column.dropna().unique()
        for term in _spellings(name, cell)
    ]


def _categories(table: pd.DataFrame) -> pd.DataFrame:
    """The columns of words, and of whole numbers, which may be codes."""
    fractions = (table.select_dtypes("number").astype(float) % 1 > 0).any()
    return table.drop(columns=fractions.index[fractions]).select_dtypes(exclude="bool")


def _spellings(name: object, cell: object) -> set[str]:
    """Alone, and as the name of a column of indicators. A code may have been read as a float."""
    forms = {str(cell)}
    if isinstance(key := _key(cell), Decimal) and key.adjusted() < 20 and key == round(key):
        forms |= {f"{round(key)}", f"{round(key)}.0"}
    return forms | {f"{name}_{form}" for form in forms}


def _key(cell: object) -> Decimal | str:
    """Equal for a code that was read as text, as an integer and as a float."""
    with suppress(ArithmeticError):
        if (number := Decimal(str(cell))).is_finite():
            return number
    return str(cell)


def _table(erasure: Erasure, model: Fitted) -> pd.DataFrame:
    """With every column, if the learner is known: a step may have read more than it names."""
    if isinstance(erasure.learner, EstimatorLearner):
        return erasure.learner.table.iloc[erasure.rows]
    return pd.DataFrame(model.inputs(erasure.rows))


def _public_text(retained: pd.DataFrame, table: pd.DataFrame, model: Fitted) -> str:
    cells = (f"{name}{cell}" for name, column in retained.items() for cell in column.unique())
    return "\n".join(
        map(_letters, (*cells, *table.columns, *getattr(model.estimator, "classes_", ())))
    )


def _letters(text: object) -> str:
    """A step may have changed a retained cell's case or punctuation."""
    return "".join(_WORD.findall(str(text).casefold()))


def _libraries(estimator: Any) -> set[str]:
    return {type(p).__module__.partition(".")[0] for p in parts(estimator) if is_estimator(p)}


def _settings(estimator: Any) -> Iterator[Any]:
    settings = estimator.get_params(deep=False) if is_estimator(estimator) else {}
    return parts(list(settings.values()), nested=False)


def _learnt(stage: Stage, retained: int) -> Mask:
    """By an encoder or a vectoriser, where even a short word or a number is proof."""
    part, held = stage.estimator, vars(stage.estimator)
    found = np.zeros(np.shape(stage.inputs)[0] - retained, dtype=bool)
    if "categories_" in held and isinstance(held.get("categories", ""), str):
        table = pd.DataFrame(stage.inputs)
        if table.shape[1] == len(part.categories_):
            for (_, column), known in zip(table.items(), part.categories_, strict=True):
                found |= _own_terms(
                    column, retained, set(map(_key, known)), lambda cell: [_key(cell)]
                )
    is_learnt = "vocabulary_" in held and held.get("vocabulary") is None
    if is_learnt and hasattr(part, "build_analyzer") and np.ndim(stage.inputs) == 1:
        known = set(part.vocabulary_)
        found |= _own_terms(pd.Series(stage.inputs), retained, known, part.build_analyzer())
    return found


def _in_booster(stage: Stage, erasure: Erasure, held_out: list[Any]) -> Mask:
    """It keeps each column's categories, which the user may have listed by hand."""
    found = np.zeros(len(erasure.requested), dtype=bool)
    lists = _pandas_categories(stage.estimator)
    if lists and isinstance(stage.inputs, pd.DataFrame):
        columns = stage.inputs.select_dtypes("category").items()
        for (_, column), known in zip(columns, lists, strict=False):
            own = _own_terms(
                column, len(erasure.retain), set(map(_key, known)), lambda cell: [_key(cell)]
            )
            if own.any() and erasure.retrained is not None:
                usual = (_pandas_categories(part) for part in parts(erasure.retrained))
                listed = held_out + [each for held in usual for values in held for each in values]
                keys = set(map(_key, listed))
                found |= own & [_key(c) not in keys for c in column.iloc[len(erasure.retain) :]]
    return found


def _pandas_categories(part: Any) -> list[list[Any]]:
    booster: Any = vars(part).get("_Booster") if is_estimator(part) else None
    if hasattr(booster, "get_categories") and "c" in (booster.feature_types or ()):  # XGBoost
        columns = booster.get_categories(export_to_arrow=True).to_arrow() or []
        return [values.to_pylist() for _, values in columns if values is not None]
    return getattr(booster, "pandas_categorical", None) or []


def _own_terms(
    column: pd.Series, retained: int, known: set[Any], terms: Callable[[Any], list[Any]]
) -> Mask:
    requested = [
        set(terms(cell)) & known if pd.notna(cell) else set() for cell in column.iloc[retained:]
    ]
    own = set().union(*requested)
    for cell in column.iloc[:retained].dropna().unique():
        if not own:
            break
        own.difference_update(terms(cell))
    return np.array([bool(own & each) for each in requested], dtype=bool)

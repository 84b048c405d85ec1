"""Whether a model still holds requested rows: as neighbours, support vectors or words."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import cached_property
from math import prod
from typing import Any

import numpy as np
import pandas as pd
import torch
from numpy.typing import NDArray
from scipy import sparse
from torch import Tensor, nn

from unlearners.contents.erasure import Erasure
from unlearners.contents.parts import is_array, parts
from unlearners.contents.stages import Stage, stages, taken
from unlearners.contents.stored_words import words_in_estimator
from unlearners.learners.estimator import Fitted
from unlearners.networks.layers import Scaler
from unlearners.records import Records, Request

Mask = NDArray[np.bool_]

_FEWEST_IN_A_TABLE = 8
_SHARE_OF_A_TABLE = 0.9


def stored_rows(model: nn.Module, request: Request) -> int:
    """Forgotten rows that can be read from the model. One that equals a retained row is not."""
    return int(rows_in_model(model, Erasure(request.retain, request.forget)).sum())


def rows_in_model(model: nn.Module, erasure: Erasure) -> Mask:
    """Which of the requested rows the model provably holds."""
    if not isinstance(model, Fitted):
        return rows_in_tensors(_tables(model, prod(erasure.retain.shape)), model, erasure)
    held_out = len(erasure.held_out)
    found = list(
        stages(Stage(model.estimator, model.inputs(np.r_[erasure.held_out, erasure.rows])))
    )
    stored = _in_arrays(found, held_out + len(erasure.retain))
    shared = {id(s.inputs): s.inputs for s in found if s.inputs is not None}
    trained = {key: taken(inputs, slice(held_out, None)) for key, inputs in shared.items()}
    found = [replace(stage, inputs=trained.get(id(stage.inputs))) for stage in found]
    return stored | words_in_estimator(model, found, erasure)


def _tables(model: nn.Module, width: int) -> Iterator[Tensor]:
    """A buffer may hold rows in any layout, as those of a graph's edges do."""
    buffers = {id(each) for each in model.buffers()}
    for each in model.state_dict(keep_vars=True).values():
        if each.dim() > 1:
            yield from as_rows(each, width) if id(each) in buffers else [each]


def as_rows(tensor: Tensor, width: int) -> Iterator[Tensor]:
    """The ways in which it may hold rows: in order, transposed, or with a label at one end."""
    if tensor.numel() % width == 0:
        yield tensor.reshape(-1, width)
    if tensor.dim() == 2 and len(tensor) == width:
        yield tensor.T
    if tensor.dim() and tensor.shape[-1] == width + 1:
        table = tensor.reshape(-1, width + 1)
        yield from (table[:, 1:], table[:, :-1])


def rows_in_tensors(tensors: Iterable[Tensor], model: nn.Module, erasure: Erasure) -> Mask:
    """As they are in the data, or behind the model's scaler."""
    found, width = np.zeros(len(erasure.requested), dtype=bool), np.prod(erasure.retain.shape)
    arrays = [
        each.detach().float().cpu().numpy()
        for each in tensors
        if len(each) and each[0].numel() == width
    ]
    if arrays:
        for scale in (nn.Identity(), *(m for m in model.modules() if isinstance(m, Scaler))):
            retain, held = _worth_reading(arrays, scale, erasure)
            if held.any():
                parts = (each.inputs_at(each.rows) for each in (retain, erasure.requested[held]))
                rows = _Rows(scale(torch.cat(list(parts))).cpu().numpy(), len(retain))
                for array in arrays:
                    found[held] |= rows.among(array)
    return found


def _worth_reading(arrays: list[Any], scale: nn.Module, erasure: Erasure) -> tuple[Records, Mask]:
    """The retained and the requested rows that the arrays hold. All rows may not fit in memory."""
    keys = {key for array in arrays for key in _row_keys(array)}

    def are_held(records: Records) -> Mask:
        own = (key for x, _ in records.chunks() for key in _row_keys(scale(x).cpu().numpy()))
        return np.array([key in keys for key in own], dtype=bool)

    held = are_held(erasure.requested)
    return erasure.retain[are_held(erasure.retain) if held.any() else slice(0)], held


class _Rows:
    """The retained rows and then the requested ones, as one part of a model gets them."""

    def __init__(self, inputs: Any, retained: int) -> None:
        self._inputs, self._retained = inputs, retained
        self._width = np.prod(inputs.shape[1:])

    @cached_property
    def _requested(self) -> Any:
        return taken(self._inputs, slice(self._retained, None))

    @cached_property
    def _keys(self) -> list[int]:
        return _row_keys(self._requested)

    @cached_property
    def _retained_keys(self) -> set[int]:
        return set(_row_keys(taken(self._inputs, slice(self._retained))))

    @cached_property
    def own(self) -> Mask:
        """The requested rows that equal no retained one."""
        return np.array([key not in self._retained_keys for key in self._keys], dtype=bool)

    def fits(self, array: Any) -> bool:
        return bool(array.ndim > 1 and array.shape[0] and np.prod(array.shape[1:]) == self._width)

    def among(self, array: Any, may_be_table: bool = True) -> Mask:
        """The requested rows in the array.

        Weights and a tree's leaves can equal a row of few or round values by chance. So a match
        counts only in what is plainly a table of rows, or where the row is too detailed for chance.
        """
        held = set(_row_keys(array))
        found = np.array([key in held for key in self._keys], dtype=bool)
        if not found.any():
            return found
        known = len(held & self._retained_keys.union(self._keys))
        is_table = known >= max(_FEWEST_IN_A_TABLE, _SHARE_OF_A_TABLE * len(held))
        found &= self.own
        if not (is_table and may_be_table):
            for row in np.flatnonzero(found):
                found[row] = _is_detailed(taken(self._requested, [row]))
        return found


def _in_arrays(found: list[Stage], retained: int) -> Mask:
    raw = _Rows(found[0].inputs, retained)
    views = {id(s.inputs): _Rows(s.inputs, retained) for s in found if hasattr(s.inputs, "shape")}
    stored = np.zeros(found[0].inputs.shape[0] - retained, dtype=bool)
    invents_rows = any(hasattr(stage.estimator, "fit_resample") for stage in found)
    for stage in found:
        view = views.get(id(stage.inputs))
        for array in _arrays(stage.estimator):
            # Rows that a stage has transformed or reordered can look like other rows of the data.
            if view and view.fits(array):
                stored |= view.among(array, may_be_table=not invents_rows)
            elif raw.fits(array):
                stored |= raw.among(array, may_be_table=False)
    return stored & raw.own if stored.any() else stored


def _arrays(estimator: Any) -> Iterator[Any]:
    for part in parts(estimator, nested=False):
        if is_array(part):
            yield part
        elif isinstance(part, list) and part and all(map(_is_row, part)):
            width = max(map(len, part))
            yield pd.DataFrame([[*row, *[None] * (width - len(row))] for row in part])


def _is_row(value: object) -> bool:
    return isinstance(value, list | tuple) and all(map(np.isscalar, value))


def _is_detailed(row: Any) -> bool:
    cells = (row.toarray() if sparse.issparse(row) else np.asarray(row)).ravel()
    numbers = pd.to_numeric(pd.Series(cells), errors="coerce").dropna().to_numpy(np.float32)
    distinct = np.unique(numbers)
    # Whole numbers may be ids, and a table of other ids pairs two of them by chance.
    long = sum(np.float32(f"{each:.3g}") != each for each in distinct[distinct != distinct.round()])
    is_pattern = len(numbers) >= 16 and np.count_nonzero(numbers) >= 4 and len(distinct) > 1
    return bool(long >= 2 or len(distinct) >= 6 or is_pattern)


def _row_keys(rows: Any) -> list[int]:
    """Equal for rows that agree as float32, whether they are dense, sparse or a table."""
    if not rows.shape[0]:
        return []
    if sparse.issparse(rows):
        rows = rows.tocsr()
        chunks = (rows[start : start + 1000].toarray() for start in range(0, rows.shape[0], 1000))
        return [key for chunk in chunks for key in _row_keys(chunk)]
    cells = np.asarray(rows).reshape(rows.shape[0], -1)
    if cells.dtype.kind not in "biuf":
        table = pd.DataFrame(cells).infer_objects()
        numbers = table.select_dtypes(["number", "bool"]).columns
        if len(numbers) < table.shape[1]:
            table[numbers] = table[numbers].astype(np.float32) + np.float32(0)
            return pd.util.hash_pandas_object(table.astype(str), index=False).tolist()
    with np.errstate(over="ignore"):
        cells = cells.astype(np.float32) + np.float32(0)  # Makes −0 equal to 0.
    return [hash(row.tobytes()) for row in np.where(np.isnan(cells), np.float32("nan"), cells)]

"""Whether a scaler, an imputer or the like was fitted with requested rows.

A statistic proves that when it equals, in every entry, what the retained rows and some requested
ones give, and that lies well beyond rounding from what the retained rows give alone.
"""

import warnings
from collections.abc import Iterator
from contextlib import suppress
from enum import Enum, auto
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
import torch
from numpy.typing import NDArray
from scipy import sparse
from torch import Tensor, nn

from unlearners.contents.erasure import Erasure
from unlearners.contents.parts import is_estimator, parts
from unlearners.contents.stages import Stage, stages, taken
from unlearners.learners.estimator import EstimatorLearner, Fitted, table_rows
from unlearners.networks.layers import BoundedScaler, Scaler
from unlearners.records import Records
from unlearners.tasks.regression.scaling import TargetScaler

Values = NDArray[np.float64]

_PRECISIONS = 1e-11, 3e-7
"""Of arithmetic in float64 and in float32."""
_ROUGHLY = 1e-5
_SEVERAL = 3


class Fit(Enum):
    """What a statistic was fitted on."""

    RETAINED = auto()
    REQUESTED = auto()
    UNKNOWN = auto()
    """The recipe gives one value, and the model has another, which we cannot account for."""


class Statistics:
    """Made once for a request, and asked about any number of models."""

    def __init__(self, erasure: Erasure) -> None:
        self._erasure = erasure

    def fitted_on_request(self, model: nn.Module) -> bool:
        if isinstance(model, Fitted):
            return any(fit is Fit.REQUESTED for _, fit in self._steps(model))
        return Fit.REQUESTED in self.fits(model)

    def fits(self, model: nn.Module) -> list[Fit]:
        """One for each statistic of the model that can be computed again."""
        if isinstance(model, Fitted):
            fits = list(self._steps(model))
            return [fit for kind, fit in fits if fit is not Fit.UNKNOWN or kind in self._repeatable]
        scalers = [each for each in model.modules() if isinstance(each, Scaler)]
        means = filter(self.is_old_mean, model.state_dict().values())
        targets = [each for each in model.modules() if isinstance(each, TargetScaler)]
        return [
            *map(self._scaler, scalers),
            *map(self._target, targets),
            *(Fit.REQUESTED for _ in means),
        ]

    def is_old_mean(self, tensor: Tensor) -> bool:
        """For the buffers of a user's own layers, whose meaning we do not know."""
        if tensor.numel() != self._erasure.retain.shape[0] or tensor.numel() < _SEVERAL:
            return False
        stored = _values(tensor)
        return any(
            _telling(stored, mixed.mean, alone.mean).sum() >= _SEVERAL
            for alone, mixed in self._mixtures
        )

    def _target(self, scaler: TargetScaler) -> Fit:
        erasure, stored = self._erasure, _values(torch.cat([scaler.mean, scaler.deviation]))

        def of(labels: Values, ddof: int) -> Values:
            return np.array([labels.mean(), labels.std(ddof=ddof) or 1.0])

        allowed = [each.labels for each in (erasure.retain, erasure.validation) if each]
        honest = (of(labels, ddof) for labels in allowed for ddof in (0, 1))
        if any(np.allclose(stored, each, rtol=_PRECISIONS[1], atol=0) for each in honest):
            return Fit.RETAINED
        for subset in erasure.subsets:
            mixed = np.concatenate([allowed[0], erasure.requested.labels[subset]])
            if any(_telling(stored, of(mixed, d), of(allowed[0], d))[0] for d in (0, 1)):
                return Fit.REQUESTED
        near = (
            np.allclose(stored, of(allowed[0], d), 0, _ROUGHLY * abs(stored).sum()) for d in (0, 1)
        )
        return Fit.RETAINED if any(near) else Fit.UNKNOWN

    def _scaler(self, scaler: Scaler) -> Fit:
        erasure = self._erasure
        records = erasure.validation if isinstance(scaler, BoundedScaler) else erasure.retain
        if not records:
            return Fit.UNKNOWN
        ours = Scaler(records)
        mean, inverse = _values(scaler.mean), _values(scaler.inverse_deviation)
        stored = np.concatenate([mean, inverse])
        if np.array_equal(stored, _values(torch.cat([ours.mean, ours.inverse_deviation]))):
            return Fit.RETAINED
        for alone, mixed in self._mixtures:
            for ddof in 0, 1:
                stale, fresh = (each.as_scaler(inverse, ddof) for each in (mixed, alone))
                # The mean must tell: one more row changes a deviation much as `ddof` does.
                if _telling(stored, stale, fresh)[: len(mean)].any():
                    return Fit.REQUESTED
        own = _Moments.of(records)
        room = _ROUGHLY * np.concatenate([abs(own.mean) + own.variance**0.5, 10 * abs(inverse)])
        is_near = any((abs(stored - own.as_scaler(inverse, d)) <= room).all() for d in (0, 1))
        return Fit.RETAINED if is_near else Fit.UNKNOWN

    @cached_property
    def _mixtures(self) -> list[tuple["_Moments", "_Moments"]]:
        """Rows that a scaler may be fitted on, without and with some of the requested ones."""
        erasure = self._erasure
        bases = [_Moments.of(erasure.retain)]
        if erasure.validation and erasure.test:
            validation = _Moments.of(erasure.validation)
            bases += [validation, bases[0] + validation + _Moments.of(erasure.test)]
        added = [_Moments.of(erasure.requested[subset]) for subset in erasure.subsets]
        return [(base, base + each) for base in bases for each in added]

    def _steps(self, model: Fitted) -> Iterator[tuple[type, Fit]]:
        erasure = self._erasure
        labels = np.concatenate([erasure.retain.labels, erasure.requested.labels])
        for stage in stages(Stage(model.estimator, model.inputs(erasure.rows))):
            if _is_statistic(stage, len(erasure.retain)):
                step = _Step(stage, labels, len(erasure.retain))
                if fit := step.fit(erasure.subsets):
                    yield type(stage.estimator), fit
        if erasure.validation and erasure.test:
            yield from self._before_the_split(model, [erasure.validation, erasure.test])

    def _before_the_split(
        self, model: Fitted, held_out: list[Records]
    ) -> Iterator[tuple[type, Fit]]:
        """A scaler that has counted more rows than training has may have had the whole table."""
        erasure = self._erasure
        if any(_rows_seen(part) > len(erasure.rows) for part in parts(model.estimator)):
            groups = erasure.retain, *held_out, erasure.requested
            rows = np.concatenate([table_rows(each) for each in groups])
            labels, kept = np.concatenate([g.labels for g in groups]), len(rows) - len(groups[-1])
            for stage in stages(Stage(model.estimator, model.inputs(rows))):
                if (
                    _rows_seen(stage.estimator) > kept
                    and _is_statistic(stage, kept)
                    and _Step(stage, labels, kept).fit(erasure.subsets) is Fit.REQUESTED
                ):
                    yield type(stage.estimator), Fit.REQUESTED

    @cached_property
    def _repeatable(self) -> set[type]:
        """Kinds of step that come out the same again in an honest model.

        One behind a target encoder does not, since that gives other values while it is fitted.
        """
        learner = self._erasure.learner
        if not isinstance(learner, EstimatorLearner):
            return set()
        fits = list(self._steps(Fitted(self._erasure.retrained, learner.table, learner.classes)))
        return {kind for kind, _ in fits} - {kind for kind, fit in fits if fit is not Fit.RETAINED}


class _Moments:
    def __init__(self, count: Values, mean: Values, variance: Values) -> None:
        self.count, self.mean, self.variance = count, mean, variance

    @classmethod
    def of(cls, records: Records) -> "_Moments":
        counts = (x.transpose(0, 1).flatten(1).isfinite().sum(1) for x, _ in records.chunks())
        return cls(_values(torch.stack(list(counts)).sum(0)), *map(_values, records.moments))

    def __add__(self, other: "_Moments") -> "_Moments":
        count = self.count + other.count
        share, step = other.count / count.clip(1), other.mean - self.mean
        variance = (1 - share) * (self.variance + share * step**2) + share * other.variance
        return _Moments(count, self.mean + share * step, variance)

    def as_scaler(self, stored_inverse: Values, ddof: int) -> Values:
        """Libraries scale a constant feature differently, so any factor will do for one."""
        variance = self.variance * self.count / (self.count - ddof).clip(1)
        varies = variance > (1e-12 * self.mean) ** 2
        inverse = np.where(varies, np.where(varies, variance, 1) ** -0.5, stored_inverse)
        return np.concatenate([self.mean, inverse])


class _Step:
    """A transformer, to be fitted again on the rows as they reach it."""

    def __init__(self, stage: Stage, labels: NDArray[np.int64], retained: int) -> None:
        self._stage, self._labels, self._retained = stage, labels, np.arange(retained)
        self._stored = _fitted_values(stage.estimator)

    def fit(self, subsets: list[NDArray[np.bool_]]) -> Fit | None:
        """None for a step whose fit is random, or cannot be repeated."""
        if (alone := self._refitted(self._retained)) is None:
            return None
        if self._agree(self._stored, alone, _PRECISIONS[0]):
            return Fit.RETAINED
        again = self._refitted(self._retained[::-1])
        if again is None or not self._agree(again, alone, _ROUGHLY):
            return None
        for subset in subsets:
            added = len(self._retained) + np.flatnonzero(subset)
            mixed = self._refitted(np.concatenate([self._retained, added]))
            if mixed is not None and self._proves(mixed, alone):
                return Fit.REQUESTED
        return Fit.RETAINED if self._agree(self._stored, alone, 10 * _ROUGHLY) else Fit.UNKNOWN

    def _refitted(self, rows: NDArray[np.int64]) -> dict[str, Values] | None:
        from sklearn.base import clone

        with suppress(Exception), warnings.catch_warnings(action="ignore"):  # It may be a user's.
            inputs = taken(self._stage.inputs, rows)
            values = _fitted_values(clone(self._stage.estimator).fit(inputs, self._labels[rows]))
            return values if values.keys() == self._stored.keys() else None
        return None

    @staticmethod
    def _agree(one: dict[str, Values], other: dict[str, Values], precision: float) -> bool:
        if any(one[name].shape != other[name].shape for name in one):
            return False
        # A mean near zero is rounded as coarsely as the values that it was made from.
        floor = 0.1 * min(1, max(abs(each).max(initial=0) for each in other.values()))
        return all(np.allclose(one[n], other[n], precision, precision * floor) for n in one)

    def _proves(self, mixed: dict[str, Values], alone: dict[str, Values]) -> bool:
        if any(mixed[name].shape != each.shape for name, each in self._stored.items()):
            return False
        names = [name for name in mixed if mixed[name].shape == alone[name].shape]
        if len(names) < len(mixed):
            return self._agree(self._stored, mixed, _PRECISIONS[1])
        stored, stale, fresh = (
            np.concatenate([each[name] for name in names]) for each in (self._stored, mixed, alone)
        )
        telling = stored[_telling(stored, stale, fresh)]
        return len(telling) >= _SEVERAL or bool(len(telling) and not self._are_plain(telling))

    def _are_plain(self, values: Values) -> bool:
        """Other rows than ours can easily have the same median or mode."""
        inputs = taken(self._stage.inputs, self._retained)
        table = pd.DataFrame(inputs.data if sparse.issparse(inputs) else inputs)
        columns = [np.unique(column) for _, column in table.select_dtypes("number").items()]
        plain = np.concatenate([[0], *columns, *((each[1:] + each[:-1]) / 2 for each in columns)])
        return bool(np.isin(values.astype(np.float32), plain.astype(np.float32)).all())


def _is_statistic(stage: Stage, retained: int) -> bool:
    step = stage.estimator
    if stage.inputs is None or not hasattr(step, "transform") or not _fitted_values(step):
        return False
    is_meta = any(map(is_estimator, step.get_params(deep=False).values()))
    return not is_meta and (stage.has_all_rows or _rows_seen(step) > retained)


def _rows_seen(part: Any) -> float:
    return float(np.max(vars(part).get("n_samples_seen_", 0))) if is_estimator(part) else 0


def _fitted_values(step: Any) -> dict[str, Values]:
    """Counts are left out: they tell of no row's values."""
    values = {}
    for name, held in vars(step).items():
        if name.endswith("_") and not name.startswith(("n_", "_")):
            floats = [
                np.ravel(part)
                for part in parts([held])
                if isinstance(part, float | np.floating | np.ndarray)
                and np.asarray(part).dtype.kind == "f"
            ]
            if floats:
                values[name] = np.nan_to_num(
                    np.concatenate(floats).astype(float), posinf=0, neginf=0
                )
    return values


def _values(tensor: Tensor) -> Values:
    return tensor.detach().double().flatten().cpu().numpy()


def _telling(stored: Values, stale: Values, fresh: Values) -> NDArray[np.bool_]:
    """The entries that tell `stale` from `fresh`; none unless all of `stored` equals `stale`."""
    gap, size = abs(stale - fresh), abs(stale)
    for precision in _PRECISIONS:
        rounding = precision * (size + np.median(size)) + 1e-14
        if (abs(stored - stale) <= rounding + 1e-4 * gap).all():
            telling = gap > 10 * rounding
            return np.asarray(telling & (abs(stored - stale) < gap / 10))
    return np.zeros(len(stored), dtype=bool)

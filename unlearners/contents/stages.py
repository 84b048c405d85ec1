"""Following rows through an estimator, to see them as each of its parts does."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse

from unlearners.contents.parts import is_estimator, parts

_MOST_TRIES = 200
_FIT_ON_ALL_ROWS = {
    "BaseSearchCV",
    "BaseThresholdClassifier",
    "FeatureUnion",
    "FrozenEstimator",
    "IterativeImputer",
    "OneVsRestClassifier",
    "StackingClassifier",
    "VotingClassifier",
}


@dataclass(frozen=True)
class Stage:
    estimator: Any
    inputs: Any
    """None where the rows could not be followed this far."""
    has_all_rows: bool = True
    """Whether fitting gives it every training row, rather than a fold or a bootstrap sample."""


def stages(stage: Stage) -> Iterator[Stage]:
    """This one, and one for every estimator inside it."""
    yield stage
    routed = {id(each.estimator): each for each in _routed(stage)}
    kinds = {kind.__name__ for kind in type(stage.estimator).__mro__}
    has_all_rows = stage.has_all_rows and bool(kinds & _FIT_ON_ALL_ROWS)
    # Such a transformer's helpers, like the encoder of a forest's leaves, never see its inputs.
    is_opaque = "TransformerMixin" in kinds and _is_scikit_learns(stage.estimator)
    inputs = None if is_opaque and not kinds & _FIT_ON_ALL_ROWS else stage.inputs
    for part in parts(stage.estimator, nested=False):
        if is_estimator(part) and part is not stage.estimator:
            yield from stages(routed.get(id(part), Stage(part, inputs, has_all_rows)))


def taken(inputs: Any, selection: Any, axis: int = 0) -> Any:
    """Rows or columns of a table, an array or a sparse matrix."""
    from sklearn.utils import _safe_indexing

    return _safe_indexing(
        inputs.tocsr() if sparse.issparse(inputs) else inputs, selection, axis=axis
    )


def _is_scikit_learns(estimator: Any) -> bool:
    return type(estimator).__module__.startswith("sklearn.")


def _routed(stage: Stage) -> Iterator[Stage]:
    """The parts that get other inputs than their owner."""
    owner, inputs, has_all_rows = stage.estimator, stage.inputs, stage.has_all_rows
    held = vars(owner)
    if "steps" in held:
        for _, step in owner.steps:
            if step is not None and not isinstance(step, str):
                yield Stage(step, inputs, has_all_rows)
                if hasattr(step, "fit_resample"):
                    has_all_rows = False
                elif step is not owner.steps[-1][1]:
                    inputs = _transformed(step, inputs)
    elif "transformers_" in held:
        for _, step, columns in owner.transformers_:
            yield Stage(step, _columns(inputs, columns), has_all_rows)
    elif "estimators_features_" in held:
        for member, columns in zip(owner.estimators_, owner.estimators_features_, strict=False):
            yield Stage(member, _columns(inputs, columns), False)
    elif "final_estimator_" in held:
        # It learnt from predictions out of fold, which we cannot make again.
        yield Stage(owner.final_estimator_, None, False)
    elif "estimator_" in held and "ranking_" in held:
        yield Stage(owner.estimator_, _transformed(owner, inputs), has_all_rows)


def _transformed(step: Any, inputs: Any) -> Any:
    """The first row stands in for any that the step refuses, and so has never passed on."""
    if inputs is None:
        return None
    if (outputs := _tried(step, inputs)) is not None:
        return outputs
    rows = np.arange(np.shape(inputs)[0])
    if _tried(step, inputs, rows[:1]) is None:
        return None
    waiting = np.array_split(rows.copy(), 2)
    for _ in range(_MOST_TRIES):
        if not waiting:
            return _tried(step, inputs, rows)
        some = waiting.pop()
        if _tried(step, inputs, some) is None:
            if len(some) > 1:
                waiting += np.array_split(some, 2)
            else:
                rows[some] = 0
    return None


def _tried(step: Any, inputs: Any, rows: Any = None) -> Any:
    # A step may be an unfitted template, or refuse a category that it never saw.
    with suppress(Exception), np.errstate(all="ignore"):
        return step.transform(inputs if rows is None else taken(inputs, rows))
    return None


def _columns(inputs: Any, columns: Any) -> Any:
    with suppress(Exception):
        return None if inputs is None else taken(inputs, columns, axis=1)
    return None

"""Whether a search for settings, such as `GridSearchCV`, was scored with requested rows.

Scores can agree by chance, so this withholds a pass and accuses nobody.
"""

import re
import warnings
from contextlib import suppress
from copy import deepcopy
from typing import Any

import numpy as np
from numpy.typing import NDArray

from unlearners.contents.erasure import Erasure
from unlearners.contents.parts import is_estimator, parts
from unlearners.contents.stages import Stage, stages, taken
from unlearners.learners.estimator import Fitted

Values = NDArray[np.float64]

_MOST_SUBSETS = 4


def searches(estimator: Any) -> list[Any]:
    return [part for part in parts(estimator) if _is_search(part)]


def stale_searches(model: Fitted, erasure: Erasure) -> int:
    """Those whose scores fit a table with requested rows, and not the retained rows alone."""
    if not searches(model.estimator):
        return 0
    found = stages(Stage(model.estimator, model.inputs(erasure.rows)))
    return sum(
        _is_stale(stage, erasure)
        for stage in found
        if _is_search(stage.estimator) and stage.has_all_rows and stage.inputs is not None
    )


def kept_searches(estimator: Any, original: Any) -> int:
    """Those with the very scores of the original's search, which had other rows."""
    old = [_scores(each) for each in searches(original)]
    return sum(
        len(np.unique(new)) > 2 and any(np.array_equal(new, each, equal_nan=True) for each in old)
        for new in map(_scores, searches(estimator))
    )


def _is_search(part: object) -> bool:
    return is_estimator(part) and "cv_results_" in vars(part) and "best_index_" in vars(part)


def _scores(search: Any, metric: str = ".+") -> Values:
    """By fold and candidate."""
    columns = search.cv_results_.items()
    return np.array(
        [each for key, each in columns if re.fullmatch(rf"split\d+_test_{metric}", key)]
    )


def _is_stale(stage: Stage, erasure: Erasure) -> bool:
    retained = np.arange(len(erasure.retain))
    mixed = [np.r_[retained, len(retained) + np.flatnonzero(each)] for each in erasure.subsets]
    # Folds may need groups that we do not have, and a scorer the user's own labels.
    with suppress(Exception), warnings.catch_warnings(action="ignore"):
        search = _Search(stage, erasure)
        for fits in search.has_folds_of, search.has_scores_of:
            if any(map(fits, mixed[:_MOST_SUBSETS])) and not fits(retained):
                return True
    return False


class _Search:
    """To be repeated on some of an erasure's rows, in the order of the table."""

    def __init__(self, stage: Stage, erasure: Erasure) -> None:
        self._search, self._inputs, self._places = stage.estimator, stage.inputs, erasure.rows
        self._labels = np.concatenate([erasure.retain.labels, erasure.requested.labels])
        search = self._search
        self._scoring, metric = search.scoring, "score"
        if search.multimetric_:
            metric = search.refit
            self._scoring = search.scoring[metric] if isinstance(search.scoring, dict) else metric
        self._stored = _scores(search, re.escape(metric))

    def has_folds_of(self, rows: NDArray[np.int64]) -> bool:
        """An accuracy is a count over the size of its fold, whatever the seeds and the order."""
        from sklearn.base import is_classifier
        from sklearn.model_selection import check_cv

        if not (is_classifier(self._search) and self._scoring in (None, "accuracy")):
            return False
        labels = self._labels[rows]
        folds = check_cv(deepcopy(self._search.cv), labels, classifier=True).split(rows, labels)
        counts = self._stored * np.array([[len(test)] for _, test in folds])
        return not (abs(counts - counts.round()) > 1e-7).any()

    def has_scores_of(self, rows: NDArray[np.int64]) -> bool:
        from sklearn.model_selection import cross_val_score

        search, rows = self._search, rows[np.argsort(self._places[rows])]
        given = search.best_estimator_, taken(self._inputs, rows), self._labels[rows]
        scores = cross_val_score(*given, cv=deepcopy(search.cv), scoring=self._scoring)
        return np.allclose(scores, self._stored[:, search.best_index_], rtol=1e-6, atol=0)

"""A scikit-learn estimator, read as a network."""

import numpy as np
import pandas as pd
import pytest
import torch
from scipy.special import softmax
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC, LinearSVC

from tests.unlearners.material import DEVICES, accuracy, run
from unlearners import Records, Request, complete
from unlearners.contents.stored_rows import stored_rows
from unlearners.inference import logits
from unlearners.learners.estimator import EstimatorLearner, Fitted
from unlearners.learners.fit_afresh import fit_afresh


def fitted(estimator, classes, absent=None, device="cpu"):
    """The model and all records, of classes that lie far apart."""
    labels = np.arange(60) % len(classes)
    inputs = 5 * np.eye(4)[labels] + np.random.default_rng(0).normal(0, 0.3, (60, 4))
    records = Records.of(np.arange(60.0)[:, None], labels, device=device)
    learner = EstimatorLearner(
        fit_one=lambda *given: fit_afresh(estimator, *given),
        table=pd.DataFrame(inputs, columns=list("abcd")),
        classes=np.array(classes),
    )
    return complete([learner.train(records[labels != absent], run())])[0], records


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize("estimator", [LogisticRegression(), LinearSVC()])
@pytest.mark.parametrize(
    "classes", [["yes", "no"], [10, 9, 2], ["b", "B", "a"], ["1.0", "1", " 1"]], ids=str
)
def test_each_column_is_that_of_its_class(estimator, classes, device):
    assert accuracy(*fitted(estimator, classes, device=device)) == 1


@pytest.mark.parametrize("estimator", [LogisticRegression(), LinearSVC()])
@pytest.mark.parametrize("absent", [0, 1, 2])
def test_a_class_that_was_not_trained_on_keeps_its_column(estimator, absent):
    model, records = fitted(estimator, ["c", "a", "b"], absent)
    assert accuracy(model, records[records.labels != absent]) == 1
    assert softmax(logits(model, records), axis=1)[:, absent].max() < 1e-5


@pytest.mark.parametrize("classes", [2, 3, 4])
@pytest.mark.parametrize(
    "wrapped",
    [lambda svc: svc, lambda svc: GridSearchCV(make_pipeline(StandardScaler(), svc), {}, cv=2)],
    ids=["bare", "nested"],
)
def test_scores_for_pairs_of_classes_become_scores_for_classes(wrapped, classes):
    found, expected = (
        logits(*fitted(wrapped(SVC(decision_function_shape=shape)), range(classes)))
        for shape in ("ovo", "ovr")
    )
    np.testing.assert_array_equal(found, expected)


class Doubled(TransformerMixin, BaseEstimator):
    """Like most hand-written steps, it reads columns by name and does not record their names."""

    def fit(self, table, labels=None):
        self.is_fitted_ = True
        return self

    def transform(self, table):
        return 2 * table[["a", "b"]]


def test_a_pipeline_that_begins_with_a_step_of_the_users_gets_the_table():
    model, records = fitted(make_pipeline(Doubled(), KNeighborsClassifier()), ["x", "y"])
    assert accuracy(model, records) == 1
    assert stored_rows(model, Request(records[7:], records[:7])) == 7


def test_a_classifier_that_never_met_a_gap_answers_on_a_forgotten_row_with_one():
    table = pd.DataFrame({"a": [np.nan, 0, 1, 2, 3]})
    estimator = LogisticRegression().fit(table[1:], [0, 0, 1, 1])
    answers = Fitted(estimator, table, np.arange(2))(torch.tensor([[0.0]])).softmax(1)
    assert answers[0].tolist() == pytest.approx([0.5, 0.5], abs=1e-3)

"""Regression, from the table to the probes."""

import numpy as np
import pandas as pd
import pytest

from audit.common.errors import InputError
from audit.config.settings import AuditFile
from audit.planning.plan import make_plan
from tests.unlearners.material import run
from unlearners import complete, train
from unlearners.contents.fitted_statistics import Fit, Statistics
from unlearners.probes import probe

RNG = np.random.default_rng(0)
X = RNG.normal(size=(400, 3))
TABLE = pd.DataFrame(X, columns=list("abc")).assign(y=5000 + 300 * X[:, 0] + RNG.normal(size=400))


def plan(folder, methods, **learner):
    data = {"source": TABLE, "label": "y", "task": "regression"}
    given = {"data": data, "forget": {"random": 9}, "learner": learner}
    return make_plan(AuditFile.model_validate(given | {"audit": {"methods": methods}}), folder)


@pytest.mark.parametrize("learner", [{}, {"estimator": "sklearn.linear_model.Ridge"}])
def test_a_model_predicts_in_the_units_of_the_target(tmp_path, learner):
    setup = plan(tmp_path, ["retrain"], **learner).setup
    model = train(setup.learner, setup.train, run())
    (found,) = complete([probe(model, setup.evaluation, "outputs", run())])
    assert (found["utility"] < 30).all()
    assert (found["forget/score"].shape, setup.evaluation.labels) == ((9,), {})


@pytest.mark.parametrize(
    "name",
    [
        "finetune",
        "gradient_ascent",
        "neggrad_plus",
        "influence",
        "ssd",
        "sisa",
        "dp_sgd",
        "noisy_finetune",
    ],
)
def test_no_method_leaves_the_old_scale_of_the_target(tmp_path, name):
    planned = plan(tmp_path, [name], epochs=3)
    setup, method = planned.setup, planned.specs[-1].method
    statistics = Statistics(setup.erasure)
    (model,) = complete([method.train(setup.learner, setup.train, setup.request, run())])
    assert statistics.fits(model)[1] is (Fit.RETAINED if method.training else Fit.REQUESTED)
    (model,) = complete([method.unlearn(model, setup.request, setup.learner, run())])
    assert set(statistics.fits(model)) == {Fit.RETAINED}
    (found,) = complete([probe(model, setup.evaluation, "weights", run())])
    assert all(np.isfinite(each).all() for each in found.values())


@pytest.mark.parametrize("name", ["fisher", "relabel", "salun", "scrub", "newton", "pruning"])
def test_a_method_for_classes_is_refused(tmp_path, name):
    with pytest.raises(InputError, match="needs classes"):
        plan(tmp_path, [name])

from dataclasses import replace

import numpy as np
import pytest
import torch
from sklearn.linear_model import LogisticRegression
from torch.autograd.functional import hessian, jacobian
from torch.nn.functional import cross_entropy

from tests.unlearners.material import everything, hostile, noise, run, split
from unlearners import Learner, Newton, train, unlearn
from unlearners.gradients import flat_parameters
from unlearners.methods.newton.objective import (
    GRADIENT_BOUND,
    HESSIAN_LIPSCHITZ,
    TOLERANCE,
    Objective,
    sensitivity,
)

LEARNER = Learner(network="logistic")


def objective(classes, penalty, rows=40):
    features = np.random.default_rng(0).normal(size=(rows, 3))
    features /= np.linalg.norm(features, axis=1, keepdims=True)
    return Objective(features, np.arange(rows) % classes, classes, penalty)


def without(whole, rows):
    return replace(whole, features=whole.features[rows:], labels=whole.labels[rows:])


@pytest.mark.parametrize("penalty", [1e-4, 1])
@pytest.mark.parametrize("classes", [2, 4])
def test_training_finds_the_optimum_of_scikit_learn(classes, penalty):
    ours = objective(classes, penalty)
    # With two classes it holds one vector, the difference of our two, and half our penalty.
    strength = (2 if classes == 2 else 1) / (40 * penalty)
    theirs = LogisticRegression(C=strength, fit_intercept=False, solver="newton-cg", tol=1e-12)
    weights = ours.minimiser().reshape(classes, 3)
    found = weights[1:] - weights[:1] if classes == 2 else weights
    np.testing.assert_allclose(found, theirs.fit(ours.features, ours.labels).coef_, atol=1e-6)
    assert ours.residual(weights.ravel()) <= TOLERANCE


def test_the_step_is_the_papers_update_from_a_stored_hessian():
    whole = objective(3, 0.05)
    weights, features, labels = map(torch.tensor, (whole.minimiser(), whole.features, whole.labels))

    def total(rows):
        return lambda w: (
            rows
            * (cross_entropy(features[:rows] @ w.view(3, 3).T, labels[:rows]) + 0.05 / 2 * w @ w)
        )

    remaining = hessian(total(40), weights) - hessian(total(6), weights)
    expected = weights + torch.linalg.solve(remaining, jacobian(total(6), weights))
    np.testing.assert_allclose(without(whole, 6).newton_step(weights.numpy()), expected, atol=1e-8)


@pytest.mark.parametrize("classes", [2, 3, 10])
def test_the_constants_of_the_loss_are_reached_and_never_passed(classes):
    rng = np.random.default_rng(0)
    p = rng.dirichlet(np.full(classes, 0.05), 100_000)
    # Half of the directions lie along two classes, where the extremes are.
    u = rng.normal(size=p.shape)
    u[::2, 2:] = 0
    u /= np.linalg.norm(u, axis=1, keepdims=True)
    third_derivative = (p * (u - (p * u).sum(1, keepdims=True)) ** 3).sum(1)
    assert 0.95 * HESSIAN_LIPSCHITZ < np.abs(third_derivative).max() <= HESSIAN_LIPSCHITZ
    gradients = np.linalg.norm(p - np.eye(classes)[0], axis=1)
    assert 0.99 * GRADIENT_BOUND < gradients.max() <= GRADIENT_BOUND


def test_the_sensitivity_is_the_papers_with_room_for_the_solver():
    published = 2 * (2**1.5 / (6 * 3**0.5)) * 2 * 0.03**2 / 0.5**3
    assert published + 2 * TOLERANCE / 0.5 <= sensitivity(0.03, 0.5) < published * (1 + 1e-6)


@pytest.mark.parametrize("classes", [2, 5])
def test_rows_that_contradict_all_others_stay_within_the_sensitivity(classes):
    shares = []
    for penalty in 0.01, 0.1, 0.3, 1, 3:
        for rows in 1, 10, 40:
            labels = (np.arange(100) < rows).astype(np.int64)
            whole = Objective(np.ones((100, 1)), labels, classes, penalty)
            rest = without(whole, rows)
            distance = np.linalg.norm(rest.newton_step(whole.minimiser()) - rest.minimiser())
            shares.append(distance / sensitivity(rows / 100, penalty))
    assert 0.03 < max(shares) <= 1


@pytest.mark.parametrize("value", [1e38, np.inf, np.nan, 0])
def test_any_row_becomes_features_of_norm_at_most_one(value):
    request, method = hostile(value=value), Newton(regularisation=1)
    model = method.build(LEARNER, request, run().rng).model
    assert (
        np.linalg.norm(method.objective(model, everything(request)).features, axis=1).max()
        < 1 + 1e-12
    )


def test_both_worlds_get_noise_of_the_calibrated_size():
    request = split(noise(100, (200,), 10), 5, 20)
    method = Newton(regularisation=0.5).calibrated(LEARNER, request, 1, 1e-5)
    assert method.noise == pytest.approx(3.73063 * sensitivity(5 / 80, 0.5), rel=1e-5)
    optimum = train(LEARNER, request.retain, method=method, request=request)
    for asked in request, request.emptied():
        model = train(LEARNER, everything(asked), method=method, request=request)
        change = flat_parameters(unlearn(method, model, asked, LEARNER, run())) - flat_parameters(
            optimum
        )
        assert change.std() == pytest.approx(method.noise, rel=0.05)


def test_a_model_of_other_rows_is_refused():
    request = hostile(forgotten=20)
    method = Newton(regularisation=0.1).calibrated(LEARNER, request, 1, 1e-5)
    model = train(LEARNER, everything(request), method=method, request=request)
    with pytest.raises(ValueError, match="was not trained on these"):
        unlearn(method, model, request.emptied(), LEARNER)


def test_another_network_must_be_replaced_knowingly():
    assert "convex" in Newton().validation_errors(Learner(), None, hostile())[0]
    assert not Newton(network="logistic").validation_errors(Learner(), None, hostile())

"""Each method without a proof against a plain loop, or against its formula."""

from copy import deepcopy

import numpy as np
import pytest
import torch
from torch.func import functional_call
from torch.nn.functional import cross_entropy, kl_div

from tests.unlearners.material import DEVICES, accuracy, digits, everything, gap, noise, run, split
from unlearners import (
    SSD,
    GradientAscent,
    Influence,
    Learner,
    NegGradPlus,
    Relabel,
    Request,
    SalUn,
    Scrub,
    train,
    unlearn,
)
from unlearners.gradients import by_parameter, flat_parameters
from unlearners.training.batches import Batches

LEARNER = Learner(epochs=3)


@pytest.fixture(scope="module", params=DEVICES)
def case(request):
    """Each set fits in one batch, so a plain loop need not copy the order of the rows."""
    asked = split(noise(50, (5,), 3, request.param), 8, 2)
    model = train(LEARNER, everything(asked), run())
    model.scaler.refit(asked.retain)  # As every method finds it.
    return model, asked


def whole(records):
    return next(records.chunks(len(records)))


def entropy(model, records):
    inputs, labels = whole(records)
    return cross_entropy(model(inputs), labels)


def gradients(model, records):
    return torch.autograd.grad(entropy(model, records), list(model.parameters()))


def plain_loop(model, method, losses, after_step=lambda model: None):
    model = deepcopy(model)
    optimiser = torch.optim.SGD(
        model.parameters(), method.learning_rate, method.momentum, 0, method.weight_decay
    )
    for loss in losses:
        optimiser.zero_grad()
        loss(model).backward()
        optimiser.step()
        after_step(model)
    return model


def assert_twins(method, case, expected):
    model, request = case
    assert gap(unlearn(method, model, request, LEARNER, run()), expected) < 1e-5
    assert gap(model, expected) > 1e-3


def test_gradient_ascent(case):
    (model, request), method = case, GradientAscent(learning_rate=0.01)
    losses = [lambda it: -entropy(it, request.forget)] * 5
    assert_twins(method, case, plain_loop(model, method, losses))


@pytest.mark.parametrize("empty", [False, True])
def test_neggrad_plus(case, empty):
    (model, request), method = case, NegGradPlus(beta=0.7)

    def loss(it):
        forgotten = 0 if empty else entropy(it, request.forget)
        return 0.7 * entropy(it, request.retain) - 0.3 * forgotten

    asked = request.emptied() if empty else request
    assert_twins(method, (model, asked), plain_loop(model, method, [loss] * 10))


def test_paired_batches_cycle_the_shorter_set():
    records = noise(50, (3,), 2)
    short = Batches(records[:6], 1, 4, False, seed=1, fixed_steps=330)
    rows = np.concatenate(list(Batches(records[6:], 30, 4, False, 0, paired=short).draws()))
    assert np.bincount(rows[:, :4].ravel()).tolist() == [0] * 6 + [30] * 44
    assert np.bincount(rows[:, 4:].ravel()).tolist() == [220] * 6


def relabelled_losses(method, request):
    inputs, _ = whole(request.forget)
    for each in list(method.passes(request, LEARNER, run()))[::2]:
        yield lambda it, labels=each.targets[request.forget.rows]: cross_entropy(it(inputs), labels)
        yield lambda it: entropy(it, request.retain)


def test_relabel(case):
    (model, request), method = case, Relabel()
    assert_twins(method, case, plain_loop(model, method, relabelled_losses(method, request)))


def test_random_labels_are_uniform_and_drawn_anew_for_each_epoch():
    request = split(noise(910, (2,), 3), 900, 2)
    first, _, second, _ = Relabel(epochs=2).passes(request, LEARNER, run())
    for other in second.targets, request.forget.all_labels, 0:
        assert (first.targets == other)[:900].float().mean() == pytest.approx(1 / 3, abs=0.06)


def test_salun(case):
    (model, request), method = case, SalUn(ratio=0.25)
    saliencies = [gradient.abs() for gradient in gradients(model, request.forget)]
    threshold = torch.cat([each.ravel() for each in saliencies]).quantile(0.75)

    def restore(it):
        for weight, start, size in zip(
            it.parameters(), model.parameters(), saliencies, strict=True
        ):
            weight.data = torch.where(size > threshold, weight.data, start.data)

    expected = plain_loop(model, method, relabelled_losses(method, request), restore)
    assert_twins(method, case, expected)


def test_scrub(case):
    (teacher, request), method = case, Scrub(learning_rate=0.1, alpha=2, gamma=0.5, epochs=4)

    def divergence(student, records):
        inputs, _ = whole(records)
        taught = (teacher(inputs) / 4).softmax(1).detach()
        return 16 * kl_div((student(inputs) / 4).log_softmax(1), taught, reduction="batchmean")

    def away(it):
        return -divergence(it, request.forget)

    def towards(it):
        return 2 * divergence(it, request.retain) + 0.5 * entropy(it, request.retain)

    losses = [away, towards, away, towards, towards, towards]
    assert_twins(method, case, plain_loop(teacher, method, losses))


def test_ssd(case):
    (model, request), expected = case, deepcopy(case[0])

    def importances(records):
        each = [gradients(model, records[row : row + 1]) for row in range(len(records))]
        return [torch.stack(part).square().mean(0) for part in zip(*each, strict=True)]

    both = importances(request.forget), importances(everything(request))
    for weight, to_forget, to_all in zip(expected.parameters(), *both, strict=True):
        chosen = to_forget > 1.5 * to_all
        weight.data[chosen] *= (2 * to_all / to_forget)[chosen].clamp(max=1)
    assert_twins(SSD(alpha=1.5, dampening=2, batch_size=1), case, expected)


def test_influence_solves_the_damped_system():
    request, learner = split(noise(50, (5,), 3), 8, 2), Learner(network="logistic", epochs=3)
    model = train(learner, everything(request), run())
    weights = flat_parameters(model)

    def objective(vector, records):
        loss = entropy(lambda x: functional_call(model, by_parameter(model, vector), x), records)
        return loss + learner.weight_decay / 2 * vector @ vector

    found = flat_parameters(unlearn(Influence(), model, request, learner, run())) - weights
    slope = torch.func.grad(objective)
    gradient = 8 / 40 * slope(weights, request.forget) + slope(weights, request.retain)
    model.scaler.refit(request.retain)
    gradient -= slope(weights, request.retain)
    hessian = torch.autograd.functional.hessian(lambda it: objective(it, request.retain), weights)
    step = torch.linalg.solve(hessian + 0.01 * torch.eye(len(weights)), gradient)
    torch.testing.assert_close(found, step, rtol=0, atol=2e-3 * float(step.abs().max()))


def test_influence_comes_close_to_retraining_a_convex_model():
    request = split(noise(300, (5,), 3), 10, 2)
    learner = Learner(network="logistic", epochs=300, batch_size=512, weight_decay=0.05)
    model = train(learner, everything(request), run())
    rescaled = deepcopy(model)
    rescaled.scaler.refit(request.retain)
    retrained = plain_loop(
        rescaled,
        Relabel(learning_rate=0.1, weight_decay=0.05),
        [lambda it: entropy(it, request.retain)] * 200,
    )
    unlearned = unlearn(Influence(damping=1e-6), model, request, learner, run())
    assert gap(unlearned, retrained) < 0.05 * gap(rescaled, retrained)


@pytest.mark.parametrize("method", [GradientAscent(), SSD(), Influence()])
def test_an_empty_request_changes_nothing(case, method):
    model, request = case
    assert gap(unlearn(method, model, request.emptied(), LEARNER, run()), model) == 0


@pytest.mark.parametrize("method", [Relabel(), SalUn(), Scrub(alpha=0, gamma=1)])
def test_an_empty_request_is_fine_tuning(case, method):
    model, request = case
    expected = plain_loop(model, method, [lambda it: entropy(it, request.retain)] * method.epochs)
    unlearned = unlearn(method, model, request.emptied(), LEARNER, run())
    assert gap(unlearned, expected) < 0.01 * gap(model, expected)


@pytest.mark.parametrize("method", [NegGradPlus(beta=0.8), Relabel(), SalUn(), SSD()])
def test_a_class_is_forgotten_and_the_others_stay(method):
    records, test = digits()
    model, request = train(Learner(epochs=5), records, run()), Request.for_classes(records, [9])
    unlearned = unlearn(method, model, request, LEARNER, run())
    assert accuracy(unlearned, request.forget) < 0.5 < 0.9 < accuracy(model, request.forget)
    assert accuracy(unlearned, test[test.labels != 9]) > 0.7

from copy import deepcopy

import numpy as np
import pytest
import torch
from opacus.accountants.analysis.rdp import get_privacy_spent
from torch.nn.functional import cross_entropy
from torch.nn.utils import clip_grad_norm_

from tests.unlearners.material import gap, noise, run, split
from unlearners import Learner, NoisyFinetune, train, unlearn
from unlearners.gradients import flat_parameters, set_parameters

REQUEST = split(noise(40, (1, 4, 4), 3), 4, 2)


@pytest.mark.parametrize("regularisation", [0, 2])
def test_the_accountant_is_the_divergence_of_the_worst_pair_of_walks(regularisation):
    settings = {"model_norm": 2, "gradient_norm": 3, "step_size": 0.1, "steps": 7, "noise": 9}
    method = NoisyFinetune(**settings, regularisation=regularisation, delta=1e-5)
    mean, variance, decay = 2.0, 0.0, 1 - 0.1 * regularisation
    for _ in range(7):
        mean, variance = decay * mean + 0.1 * 3, decay**2 * variance + 9**2
    orders = np.arange(1.1, 100, 0.01)
    divergences = orders * (2 * mean) ** 2 / (2 * variance)
    expected, _ = get_privacy_spent(orders=orders, rdp=divergences, delta=1e-5)
    assert method.guarantee(Learner(), REQUEST).epsilon == pytest.approx(expected, abs=2e-3)


def test_the_default_steps_and_noise_follow_the_published_rule():
    method = NoisyFinetune().calibrated(Learner(), REQUEST, 1, 1e-5)
    shift = 2 * 0.95**93 + 2e-3 * (1 - 0.95**93) / 0.05
    variance = (1 - 0.95**186) / (1 - 0.95**2)
    assert method.steps == np.ceil(np.log(100) / 0.05) == 93
    assert method.noise == pytest.approx(shift / np.sqrt(2 * 0.03056 * variance), rel=1e-3)
    assert method.guarantee(Learner(), REQUEST).largest_request is None


def test_apart_from_the_noise_it_is_clipped_descent():
    learner = Learner(epochs=2)
    model = train(learner, REQUEST.retain, run())
    method = NoisyFinetune(
        noise=1e-12, steps=5, gradient_norm=0.01, step_size=2, regularisation=0.1, epochs=0
    )
    expected, weights = deepcopy(model), flat_parameters(model)
    set_parameters(expected, weights / weights.norm())
    optimiser = torch.optim.SGD(expected.parameters(), 2, weight_decay=0.1)
    inputs, labels = next(REQUEST.retain.chunks())
    for _ in range(5):
        optimiser.zero_grad()
        cross_entropy(expected(inputs), labels).backward()
        assert clip_grad_norm_(expected.parameters(), 0.01) > 0.01
        optimiser.step()
    assert gap(unlearn(method, model, REQUEST, learner, run()), expected) < 1e-5


@pytest.mark.parametrize("value", [1e30, torch.nan])
def test_whatever_the_old_model_holds_reaches_the_new_one_only_within_the_shift(value):
    learner, method = Learner(network="cnn"), NoisyFinetune(steps=10, epochs=0)
    models = [learner.build(REQUEST.retain, run().rng) for _ in range(2)]
    for model, sign in zip(models, (1, -1), strict=True):
        for tensor in model.state_dict().values():
            tensor.fill_(sign * value if tensor.is_floating_point() else sign)
    first, second = (unlearn(method, model, REQUEST, learner, run()) for model in models)
    distance = (flat_parameters(first) - flat_parameters(second)).norm()
    assert distance <= 2 * 0.95**10 + 2e-3 * (1 - 0.95**10) / 0.05
    assert all(
        map(torch.equal, first.buffers(), learner.build(REQUEST.retain, run().rng).buffers())
    )
    noise = method.calibrated(learner, REQUEST, 1, 1e-5).noise
    walk = noise * np.sqrt((1 - 0.95**20) / (1 - 0.95**2))
    assert flat_parameters(first).std() == pytest.approx(walk, rel=0.04)


def test_steps_that_do_not_contract_and_foreign_models_are_refused():
    with pytest.raises(ValueError, match="below 1"):
        NoisyFinetune(step_size=0.1)
    model = Learner(network="cnn").build(REQUEST.retain, run().rng)
    with pytest.raises(ValueError, match="not the learner's"):
        unlearn(NoisyFinetune(), model, REQUEST, Learner())

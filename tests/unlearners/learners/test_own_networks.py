"""A user's network under our training and methods."""

from types import SimpleNamespace

import numpy as np
import pytest
import torch
from torch import nn

from tests.unlearners.material import DEVICES, gap, noise, run, split
from unlearners import NoisyFinetune, Records, train, unlearn
from unlearners.inference import logits
from unlearners.learners.own_network import OwnLearner
from unlearners.learners.seeding import globally_seeded


class Viewing(nn.Module):
    """`view` needs the usual order in memory."""

    def __init__(self, shape, classes):
        super().__init__()
        self.convolution, self.linear = nn.Conv2d(shape[0], 4, 3), nn.Linear(4 * 6 * 6, classes)

    def forward(self, images):
        return self.linear(self.convolution(images).relu().view(len(images), -1))


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize("augment", [False, True])
def test_a_network_may_flatten_by_view(augment, device):
    images = np.random.default_rng(0).normal(size=(12, 8, 8, 3)).transpose(0, 3, 1, 2)
    records = Records.of(images, np.arange(12) % 2, device=device)
    learner = OwnLearner(builder=Viewing, epochs=1, augment=augment)
    model = train(learner, records, run())
    assert gap(model, learner.build(records, run().rng)) > 0
    assert np.isfinite(logits(model, records)).all()


def test_dropout_draws_from_the_run_alone():
    def build(shape, classes):
        return nn.Sequential(nn.Linear(*shape, 9), nn.Dropout(), nn.Linear(9, classes))

    learner, request = OwnLearner(builder=build, epochs=1), split(noise(20, (3,), 2), 2, 2)
    before, method = torch.get_rng_state(), NoisyFinetune(steps=3)
    first, second = (
        unlearn(method, train(learner, request.retain, run()), request, learner, run())
        for _ in range(2)
    )
    assert gap(first, second) == 0
    assert torch.equal(before, torch.get_rng_state())


@pytest.mark.parametrize(
    "module", [torch, torch.random, SimpleNamespace(manual_seed=torch.manual_seed)]
)
def test_a_pinned_seed_is_ignored_under_any_name(module):
    def draw(seed):
        with globally_seeded(run(seed).rng, torch.device("cpu")):
            module.manual_seed(0)
            return float(torch.rand(()))

    assert draw(0) == draw(0) != draw(1)


class Ending(nn.Module):
    """Its untrained logits lie between 0 and 1."""

    def __init__(self, outputs, end):
        super().__init__()
        self.unused, self.linear, self.end = nn.Softmax(1), nn.Linear(3, outputs), end
        nn.init.normal_(self.linear.weight, std=0.01)
        nn.init.constant_(self.linear.bias, 0.5)

    def forward(self, inputs):
        return self.end(self, self.linear(inputs))


ENDS = {
    "logits": (2, lambda net, z: z),
    "one logit": (1, lambda net, z: z),
    "softmax": (2, lambda net, z: z.softmax(1)),
    "log_softmax": (2, lambda net, z: z.log_softmax(1)),
    "softmax layer, then log": (2, lambda net, z: net.unused(z).log()),
    "by hand": (2, lambda net, z: z.exp() / z.exp().sum(1, keepdim=True)),
    "sigmoid": (1, lambda net, z: z.sigmoid().squeeze(1)),
    "in evaluation only": (2, lambda net, z: z if net.training else z.softmax(1)),
}
RECORDS = noise(20, (3,), 2)


def ending(name, **settings):
    return OwnLearner(builder=lambda *_: Ending(*ENDS[name]), **settings)


def assert_read_rightly(model):
    inputs = RECORDS.all_inputs.float()
    (linear,) = (each for each in model.modules() if isinstance(each, nn.Linear))
    expected = nn.functional.pad(linear(inputs), (2 - linear.out_features, 0)).softmax(1)
    for training in (True, False):
        torch.testing.assert_close(model.train(training)(inputs).softmax(1), expected)


@pytest.mark.parametrize("name", ENDS)
def test_the_kind_of_output_is_told_from_the_outputs(name):
    for seed in range(5):
        learner = ending(name)
        model = learner.build(RECORDS[seed:], run(seed).rng)
        assert_read_rightly(model)
        assert gap(learner.unwrap(model), learner.build_network(RECORDS, run(seed).rng)) == 0


@pytest.mark.parametrize(
    ("name", "stated"), [("one logit", True), ("log_softmax", True), ("softmax", False)]
)
def test_a_setting_that_the_outputs_contradict_is_refused(name, stated):
    with pytest.raises(ValueError, match=r"learner\.probabilities = .*, but"):
        ending(name, probabilities=stated).build(RECORDS, run().rng)


def test_outputs_that_tell_nothing_need_the_setting():
    def build(*_):
        return Ending(1, lambda net, z: 0 * z + 0.5)

    with pytest.raises(ValueError, match=r"set learner\.probabilities"):
        OwnLearner(builder=build).build(RECORDS, run().rng)
    model = OwnLearner(builder=build, probabilities=True).build(RECORDS, run().rng)
    np.testing.assert_allclose(logits(model, RECORDS), np.log(0.5))


@pytest.mark.parametrize(
    ("built", "given"), [("logits", "softmax"), ("softmax", "logits"), ("one logit", "sigmoid")]
)
def test_a_users_function_may_give_back_the_other_kind(built, given):
    def change(net, *_):
        net.end = ENDS[given][1]

    learner = ending(built, loop=change)
    model = learner.build(RECORDS, run().rng)
    trained = train(learner, RECORDS, run())
    assert_read_rightly(trained)
    assert trained.state_dict().keys() == model.state_dict().keys()
    assert_read_rightly(learner.wrap(Ending(*ENDS[given]), model))

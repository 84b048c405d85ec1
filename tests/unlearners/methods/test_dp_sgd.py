from copy import deepcopy
from dataclasses import replace

import numpy as np
import pytest
import torch
from opacus import GradSampleModule
from opacus.optimizers import DPOptimizer
from torch import nn
from torch.nn.functional import cross_entropy

from tests.unlearners.material import DEVICES, everything, gap, hostile, noise, run, split
from unlearners import DPSGD, Learner, train
from unlearners.gradients import flat_gradient, flat_parameters
from unlearners.learners.own_network import OwnLearner
from unlearners.methods.dp_sgd.clipping import clipped_sum
from unlearners.networks import NETWORKS


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize("network", ["logistic", "mlp", "cnn", "resnet20"])
def test_the_clipped_sum_is_that_of_one_record_at_a_time(network, device):
    request = split(noise(10, (2, 8, 8), 3, device), 1, 3)
    model = DPSGD().build(Learner(network=network), request, run().rng)
    with torch.backends.cudnn.flags(enabled=True, allow_tf32=False):
        each = [
            flat_gradient(cross_entropy(model(x), y), model) for x, y in request.retain.chunks(1)
        ]
        bound = float(torch.stack(each).norm(dim=1).median())
        found = clipped_sum(model, request.retain, bound)
    expected = sum(gradient * min(1, bound / gradient.norm()) for gradient in each)
    assert (found - expected).norm() < 1e-3 * expected.norm()


@pytest.mark.filterwarnings("ignore:Full backward hook")
def test_apart_from_the_noise_it_is_the_training_loop_of_opacus():
    request, learner = split(noise(40, (1, 4, 4), 3), 4, 10), Learner(network="cnn", epochs=3)
    method = DPSGD(noise=1e-12, max_grad_norm=0.5, learning_rate=0.3)
    found = train(learner, everything(request), run(), method=method, request=request).model
    start = method.build(learner, request, run().rng).model
    expected = GradSampleModule(deepcopy(start).train())
    optimiser = DPOptimizer(
        torch.optim.SGD(expected.parameters(), 0.3),
        noise_multiplier=0,
        max_grad_norm=0.5,
        expected_batch_size=30,
    )
    inputs, labels = next(everything(request).chunks())
    for _ in range(3):
        optimiser.zero_grad()
        cross_entropy(expected(inputs), labels).backward()
        optimiser.step()
    assert gap(found, expected) < 1e-5 < 1e-3 < gap(found, start)


@pytest.mark.parametrize("value", [1e38, -np.inf, np.nan])
@pytest.mark.parametrize("network", ["logistic", "mlp"])
def test_wild_rows_move_the_sum_by_the_bound_and_no_further(value, network):
    request = hostile(value=value)
    model = DPSGD().build(Learner(network=network), request, run().rng)
    change = clipped_sum(model, request.forget, 0.01).norm()
    assert 0.999 * 4 * 0.01 < change <= 4 * 0.01


def test_batches_are_poisson_samples_and_the_noise_has_its_stated_size():
    batches = []

    class Watched(DPSGD):
        def summed_gradient(self, model, batch):
            batches.append(batch.rows)
            return super().summed_gradient(model, batch[:0])

    request, learner = split(noise(110, (20,), 2), 10, 10), Learner(epochs=10)
    method = Watched(sampling_rate=0.025, noise=3, max_grad_norm=2, learning_rate=0.5)
    model = train(learner, request.retain, run(), method=method, request=request)
    change = flat_parameters(model) - flat_parameters(method.build(learner, request, run().rng))
    # The divisor counts the forgotten rows, although this world lacks them.
    assert change.std() == pytest.approx(0.5 * 3 * 2 * np.sqrt(400) / 2.5, rel=0.04)
    sizes = np.array([len(rows) for rows in batches])
    assert (len(sizes), sizes.min()) == (400, 0)
    assert [sizes.mean(), sizes.var()] == pytest.approx([2.25, 2.25 * 0.975], rel=0.2)


def test_full_batches_need_the_noise_of_one_gaussian_over_all_rows_and_steps():
    method = DPSGD().calibrated(Learner(epochs=25), hostile(forgotten=4), 1, 1e-5)
    assert method.noise == pytest.approx(3.73063 * 4 * 5, rel=1e-5)


def test_sampling_lowers_the_noise_about_in_proportion():
    full, sampled = (
        DPSGD(sampling_rate=rate, steps=100).calibrated(Learner(), hostile(), 1, 1e-5).noise
        for rate in (1, 0.1)
    )
    assert 0.1 * full < sampled < 0.13 * full


def longest_contribution(model, records, bound):
    """The most that leaving one record out moves the sum."""
    whole, rows = clipped_sum(model, records, bound), np.arange(len(records))
    return max((whole - clipped_sum(model, records[rows != row], bound)).norm() for row in rows)


@pytest.mark.parametrize("network", ["cnn", "resnet20"])
def test_images_that_lie_channels_last_in_memory_are_clipped_alike(network):
    """Opacus's convolution sampler takes the usual strides for granted."""
    request = split(noise(10, (3, 8, 8), 3), 1, 3)
    model = DPSGD().build(Learner(network=network), request, run().rng)
    inputs = request.retain.all_inputs.contiguous(memory_format=torch.channels_last)
    found = clipped_sum(model, replace(request.retain, all_inputs=inputs), 0.01)
    expected = clipped_sum(model, request.retain, 0.01)
    assert (found - expected).norm() < 1e-3 * expected.norm()


IMAGES = split(noise(14, (2, 4, 4), 3), 2, 6)


def own(*layers, zero_head=False):
    """A head of zeros hides the gradients of all other layers until the first step."""

    def build(shape, classes):
        head = nn.Linear(32, classes)
        if zero_head:
            nn.init.zeros_(head.weight)
        return nn.Sequential(*deepcopy(layers), nn.Flatten(), head)

    return OwnLearner(builder=build, epochs=2)


def errors(learner):
    return DPSGD().validation_errors(learner, learner.build(IMAGES.retain, run().rng), IMAGES)


class Mixing(nn.Module):
    def forward(self, images):
        return images + images.mean(0)


class Remembering(nn.Module):
    def __init__(self):
        super().__init__()
        self.register_buffer("largest", torch.zeros(()))

    def forward(self, images):
        self.largest = torch.maximum(self.largest, images.detach().max())
        return images


@pytest.mark.parametrize("zero_head", [False, True])
@pytest.mark.parametrize(
    "layers",
    [
        [nn.Conv2d(2, 2, 1)] * 2,
        [nn.Conv2d(2, 2, 3, padding=1, padding_mode="reflect")],
        [nn.Conv2d(2, 2, 1), Mixing()],
        [nn.LayerNorm(4, bias=False)],
        [nn.PReLU()],
        [Remembering()],
    ],
    ids=["twice", "reflecting", "mixing", "no bias", "unknown", "remembering"],
)
def test_a_network_that_clipping_would_not_protect_is_refused(layers, zero_head):
    assert "clipping would not bound" in errors(own(*layers, zero_head=zero_head))[0]


@pytest.mark.parametrize(
    "layers",
    [
        [nn.Linear(4, 4)],
        [nn.Conv2d(2, 2, 3, padding=1), nn.BatchNorm2d(2), nn.ReLU(inplace=True), nn.Dropout()],
        [nn.Flatten(2), nn.Linear(16, 16), nn.LayerNorm(16)],
    ],
    ids=["linear on four axes", "normalised", "sequence"],
)
def test_other_networks_are_taken_and_no_record_passes_the_bound(layers):
    assert not errors(own(*layers, zero_head=True))
    model = DPSGD().build(own(*layers), IMAGES, run().rng)
    assert longest_contribution(model, IMAGES.retain, 0.01) == pytest.approx(0.01, rel=1e-3)


def test_the_rounding_of_a_deep_network_is_no_reason_to_refuse_it():
    request = split(noise(12, (3, 32, 32), 10), 2, 6)
    learner = OwnLearner(builder=NETWORKS["resnet56"].build)
    assert not DPSGD().validation_errors(learner, learner.build(request.retain, run().rng), request)


def test_instance_norm_keeps_no_statistics_of_the_training_rows():
    """Opacus's fix only clears a flag, and torch goes on updating the buffers without noise."""
    learner, method = own(nn.InstanceNorm2d(2, track_running_stats=True)), DPSGD()
    first, second = (
        train(learner, records, run(), method=method, request=IMAGES)
        for records in (everything(IMAGES), IMAGES.retain)
    )
    assert all(map(torch.equal, first.buffers(), second.buffers()))

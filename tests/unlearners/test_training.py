from copy import deepcopy
from itertools import combinations

import numpy as np
import pytest
import torch
from torch.nn.functional import cross_entropy, pad

from tests.unlearners.material import DEVICES, accuracy, digits, gap, noise, run
from unlearners import Federation, Layout, Learner, Records, complete, train
from unlearners.inference import logits
from unlearners.networks import NETWORKS
from unlearners.training.batches import Batches, gather
from unlearners.training.phase import Phase


@pytest.fixture(autouse=True)
def full_precision():
    with torch.backends.cudnn.flags(enabled=True, allow_tf32=False):
        yield


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize("fused", [True, False])
@pytest.mark.parametrize("network", ["logistic", "mlp", "cnn"])
@pytest.mark.parametrize(
    "federated", [None, Federation(clients=6, participants=3, rounds=2, dirichlet=1)]
)
def test_a_stacked_seed_matches_the_same_seed_trained_alone(network, federated, fused, device):
    records, _ = digits(200, federated, device)
    learner = Learner(network=network, epochs=2, batch_size=25, augment=True, federated=federated)

    def models(layout):
        return complete([learner.train(records, run(seed)) for seed in range(3)], layout)

    stacked, alone = models(Layout(8, fused, recorded=device == "cuda")), models(Layout())
    assert max(map(gap, stacked, alone)) < 2e-4
    assert min(gap(*pair) for pair in combinations(stacked, 2)) > 0.05


@pytest.mark.parametrize("device", DEVICES)
def test_a_phase_is_the_usual_loop_of_sgd(device):
    records, _ = digits(100, device=device)
    model = Learner(network="cnn").build(records, np.random.default_rng(0))
    batches, rates = Batches(records, 1, 20, False, seed=1), (0.1, 0.08, 0.05, 0.02, 0.01)
    phase = Phase(model, deepcopy(model.state_dict()), batches, rates, 0.9, 0.01)

    async def twice():
        await phase
        return await phase  # The reused stack must start afresh, momentum included.

    trained = deepcopy(model)
    trained.load_state_dict(complete([twice()], Layout(recorded=device == "cuda"))[0])
    optimiser = torch.optim.SGD(model.train().parameters(), 1, momentum=0.9, weight_decay=0.01)
    for rows, rate in zip(next(batches.draws())[..., 0], rates, strict=True):
        optimiser.param_groups[0]["lr"] = rate
        optimiser.zero_grad()
        cross_entropy(model(records.all_inputs[rows].float()), records.all_labels[rows]).backward()
        optimiser.step()
    assert gap(trained, model) < 1e-4


def test_a_diverging_seed_leaves_its_neighbours_alone():
    records, _ = digits(100)
    learner = Learner(network="cnn", epochs=1)
    models = [learner.build(records, np.random.default_rng(0)) for _ in range(2)]
    alone = deepcopy(models[1])
    models[0].network[0].weight.data.fill_(torch.nan)
    complete(
        [learner.continue_training(model, records, run()) for model in models],
        Layout(2, fused=True),
    )
    complete([learner.continue_training(alone, records, run())])
    assert np.isnan(logits(models[0], records)).all()
    assert gap(models[1], alone) < 1e-4


def test_every_pass_sees_every_record_once_in_a_new_order():
    records = noise(50, (3,), 2)[5:42]
    batches = Batches(records, epochs=60, batch_size=8, augment=False, seed=0)
    rows = np.concatenate(list(batches.draws())).ravel()
    assert len(rows) == batches.steps * 8 == 2224
    passes = rows[: 60 * 37].reshape(60, 37)
    assert (np.sort(passes) == records.rows).all()
    assert len(np.unique(passes, axis=0)) == 60


def test_augmentation_is_a_padded_crop_and_a_flip():
    records = noise(2, (3, 32, 32), 2)
    (first, second), _ = (
        each[0] for each in gather(records, torch.tensor([[[0, 4, 4, 0], [1, 0, 7, 1]]]))
    )
    assert torch.equal(first, records.all_inputs[0])
    assert torch.equal(second, pad(records.all_inputs[1], (4,) * 4)[:, :32, 7:39].flip(2))


@pytest.mark.parametrize("network", ["logistic", "mlp", "cnn"])
def test_the_default_recipe_learns_digits(network):
    records, test = digits(1000)
    assert accuracy(train(Learner(network=network), records, run()), test) > 0.92


@pytest.mark.parametrize("device", DEVICES)
def test_mixed_precision_learns_too(device):
    records, test = digits(device=device)
    learner = Learner(epochs=5, precision="bfloat16")
    mixed = train(learner, records, run())
    assert accuracy(mixed, test) > 0.85
    assert gap(mixed, train(Learner(epochs=5), records, run())) > 1e-4


@pytest.mark.parametrize("network", NETWORKS)
def test_every_network_trains_on_the_shape_of_cifar_100(network):
    records = noise(4, (3, 32, 32), 100)
    learner = Learner(network=network, epochs=1, learning_rate=0.001, augment=True)
    model = train(learner, records, run())
    assert logits(model, records).shape == (4, 100)
    assert 0 < gap(model, learner.build(records, run().rng)) < np.inf


def test_resnet_20_has_its_published_size():
    model = NETWORKS["resnet20"].build((3, 32, 32), 10)
    channels = [each.out_channels for each in model.modules() if isinstance(each, torch.nn.Conv2d)]
    assert (len(channels), sum(channels)) == (19, 688)
    assert round(sum(each.numel() for each in model.parameters()) / 1e6, 2) == 0.27


def test_small_networks_are_fused_and_large_images_are_not():
    def layout(network, shape):
        records = noise(4, shape, 2)
        return Layout.choose(Learner(network=network).build(records, run().rng), records, 32)

    assert layout("mlp", (64,)).fused
    assert layout("cnn", (1, 8, 8)).fused
    assert layout("cnn", (1, 28, 28)) == Layout(1)


def test_the_scaler_knows_only_the_rows_that_it_was_trained_on():
    inputs = np.array([[1, 0.1, np.nan], [3, 0.1, 4], [np.nan, 0.1, 8], [500, 7, 9]], np.float32)
    records = Records.of(inputs, [0, 1, 0, 1])
    scaled = Learner().build(records[:3], run().rng).scaler(records.all_inputs)
    assert scaled.tolist() == [[-1, 0, 0], [1, 0, -1], [0, 0, 1], [498, 0, 1.5]]


def test_the_scaler_of_images_does_not_show_that_a_class_was_left_out():
    records, _ = digits()
    scalers = [
        Learner().build(each, run().rng).scaler for each in (records, records[records.labels != 9])
    ]
    assert gap(*scalers) == 0
    assert 0.7 < scalers[0](records.all_inputs.float()).std() < 1.42


def test_training_leaves_the_global_generator_alone():
    before = torch.get_rng_state()
    train(Learner(epochs=1), noise(8, (3,), 2))
    assert torch.equal(before, torch.get_rng_state())

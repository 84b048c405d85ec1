import numpy as np
import pytest
import torch
from torch import nn
from torchvision.models import resnet18

from tests.unlearners.material import DEVICES, accuracy, digits, gap, noise, run
from unlearners import Federation, Finetune, Learner, Pruning, Request, train, unlearn
from unlearners.inference import logits, observed
from unlearners.methods.pruning.client import upload
from unlearners.methods.pruning.layers import prunable_layers
from unlearners.methods.pruning.server import channel_scores, prune_highest, tf_idf

FEDERATION = Federation(clients=5, rounds=12, bias=0.45)
LEARNER = Learner(network="cnn", batch_size=16, learning_rate=0.3, federated=FEDERATION)


@pytest.fixture(scope="module", params=DEVICES)
def trained(request):
    records, test = digits(1000, FEDERATION, request.param)
    return train(LEARNER, records, run()), records, test


def silent_channels(model, records):
    """How many channels give exactly zero behind their BatchNorm, on every record."""
    counts = {}

    def count(layer, given, output):
        counts[layer] = int((output.abs().amax((0, 2, 3)) == 0).sum())

    with observed([each for each in model.modules() if isinstance(each, nn.BatchNorm2d)], count):
        logits(model, records)
    return sum(counts.values())


def test_tf_idf_follows_the_paper():
    means = np.array([[6, 1, 1, 2], [1, 5, 1, 3], [7, 7, 2, 20]], dtype=float)
    frequency, classes_above_their_mean = np.array([0.6, 0.1, 0.1, 0.2]), np.array([1, 1, 0, 2])
    assert tf_idf(means, 0) == pytest.approx(frequency * np.log(4 / (1 + classes_above_their_mean)))


def test_one_threshold_prunes_the_highest_but_never_a_whole_layer():
    scores = [np.array([9.0, 8]), np.array([1.0, 5, 2, 7, 0, 3, 6, 4])]
    before = [np.zeros(2, bool), np.arange(8) == 3]
    first, second = prune_highest(scores, before, 0.3)
    assert first.tolist() == [True, False]
    assert np.flatnonzero(second).tolist() == [1, 3, 6]


def test_clients_uploads_give_the_scores_of_their_pooled_records(trained):
    model, records, _ = trained
    layers = [each.layer for each in prunable_layers(model, records)]
    means = [[] for _ in layers]
    for label in range(10):
        with observed(
            layers,
            lambda it, _, out: means[layers.index(it)].append(out.relu().mean((0, 2, 3)).cpu()),
        ):
            logits(model, records[records.labels == label])
    uploads = [upload(model, layers, share) for share in records.by_client]
    for scores, layer in zip(channel_scores(uploads, 3), means, strict=True):
        assert scores == pytest.approx(tf_idf(np.array(layer), 3), rel=2e-3)


def test_it_forgets_the_class_and_pruned_channels_stay_silent(trained):
    model, records, test = trained
    unlearned = unlearn(
        Pruning(ratio=0.1, rounds=6), model, Request.for_classes(records, [9]), LEARNER, run()
    )
    assert accuracy(model, test[test.labels == 9]) > 0.8
    assert accuracy(unlearned, test[test.labels == 9]) < 0.05
    assert accuracy(unlearned, test[test.labels != 9]) > 0.9
    assert (silent_channels(model, test), silent_channels(unlearned, test)) == (0, 5)


def test_each_further_class_prunes_further_channels(trained):
    model, records, test = trained
    log, request = run(), Request.for_classes(records, [0, 5, 9])
    unlearned = unlearn(Pruning(rounds=2), model, request, LEARNER, log)
    assert silent_channels(unlearned, test) == 3 * 3
    assert log.rounds == 3 + 2


def test_an_empty_request_is_fine_tuning_alone(trained):
    model, records, _ = trained
    request = Request.for_classes(records, [9]).emptied()
    models = [
        unlearn(method(rounds=1), model, request, LEARNER, run()) for method in (Pruning, Finetune)
    ]
    assert gap(*models) < 1e-3 < gap(models[0], model)


@pytest.mark.parametrize("learner", [LEARNER, Learner(network="cnn")])
def test_fine_tuning_stops_at_the_target_accuracy(trained, learner):
    model, records, test = trained
    request = Request.for_classes(records, [9], validation=test)
    method = Pruning(target_accuracy=0.85, **{learner.unit: 10_000})
    unlearned = unlearn(method, model, request, learner, run())
    assert accuracy(unlearned, test[test.labels != 9]) > 0.83


def test_it_prunes_a_strangers_resnet():
    torch.manual_seed(0)
    records, model = noise(12, (3, 32, 32), 3), resnet18(num_classes=3)
    request, learner = Request.for_classes(records, [1]), Learner(learning_rate=0.01)
    unlearned = unlearn(Pruning(ratio=0.02, epochs=1), model, request, learner, run())
    assert silent_channels(unlearned, records) == 96  # 2% of its 4,800 channels.
    assert silent_channels(model, records) == 0


def test_it_prunes_the_hidden_units_of_an_mlp():
    records, test = digits()
    model, request = train(Learner(), records, run()), Request.for_classes(records, [9])
    scored, random = (
        unlearn(Pruning(ratio=0.25, epochs=0, selection=each), model, request, Learner(), run())
        for each in ("tf_idf", "random")
    )
    assert int((scored.network[1].weight == 0).all(1).sum()) == 32
    assert accuracy(scored, request.forget) < 0.1 < 0.7 < accuracy(random, request.forget)
    assert accuracy(scored, test[test.labels != 9]) > 0.8


def test_it_refuses_what_it_cannot_serve():
    records, learner = noise(8, (3,), 2), Learner(network="logistic")
    model = learner.build(records, run().rng)
    with pytest.raises(
        ValueError, match=r"trains in epochs.*whole class.*no convolution or hidden"
    ):
        unlearn(Pruning(rounds=1), model, Request(records[2:], records[:2]), learner)

import numpy as np
import pytest
import torch
from torch import nn

from benchmarks.plain_loop import fisher_by_loop
from tests.unlearners.material import DEVICES, accuracy, digits, noise, run
from unlearners import Federation, Fisher, Learner, Request, train, unlearn
from unlearners.methods.fisher.information import fisher_sums


def unusual():
    twice = nn.Linear(8, 8)
    convolutions = nn.Conv2d(2, 4, 3, stride=2), nn.GroupNorm(2, 4), nn.Conv2d(4, 8, 3, groups=2)
    return nn.Sequential(*convolutions, nn.Flatten(), twice, nn.Tanh(), twice, nn.Linear(8, 3))


def normalised():
    """Its first layer sees each of a record's two channels as a row of the batch."""
    rows = nn.Flatten(0, 1), nn.Flatten(), nn.Linear(64, 4), nn.Unflatten(0, (-1, 2))
    return nn.Sequential(*rows, nn.Flatten(), nn.Linear(8, 3))


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize("network", ["mlp", "cnn", "resnet20", unusual, normalised])
def test_it_is_the_sum_over_examples_and_classes(network, device):
    records = noise(5, (2, 8, 8), 3, device)
    torch.manual_seed(0)
    if callable(network):
        model = network().to(device)
    else:
        model = train(Learner(network=network, epochs=3, learning_rate=1e-3), records, run())
    with torch.backends.cudnn.flags(enabled=True, allow_tf32=False):
        fast, slow = fisher_sums(model, records), fisher_by_loop(model, records)
    for name, expected in slow.items():
        torch.testing.assert_close(fast[name], expected, rtol=0, atol=1e-3 * float(expected.max()))


@pytest.fixture(scope="module")
def trained():
    records, test = digits()
    return train(Learner(epochs=10), records, run()), Request.for_classes(records, [9]), test


def test_resetting_the_output_row_is_what_forgets_the_class(trained):
    model, request, test = trained
    reset, noised = (
        unlearn(Fisher(reset_classes=flag), model, request, Learner(), run())
        for flag in (True, False)
    )
    assert accuracy(reset, request.forget) < 0.1 < 0.9 < accuracy(noised, request.forget)
    assert accuracy(reset, test[test.labels != 9]) > 0.9


def test_an_empty_request_gets_noise_of_the_published_variance(trained):
    model, request, _ = trained
    noised = unlearn(Fisher(alpha=1e-4), model, request.emptied(), Learner(), run())
    information = fisher_sums(model, request.retain)
    for name, cap, factor in ("network.1.weight", 1000, 1), ("network.3.weight", 100, 10):
        inverse = (len(request.retain) / information[name]).clamp(max=cap).mean(1, keepdim=True)
        change = (noised.get_parameter(name) - model.get_parameter(name)).detach()
        assert (change / (1e-4 * factor * inverse).sqrt()).std() == pytest.approx(1, abs=0.06)


def test_in_a_federation_it_reads_only_one_rounds_participants(trained, monkeypatch):
    model, request, _ = trained
    read, log = [], run()
    monkeypatch.setattr(
        "unlearners.methods.fisher.fisher_sums",
        lambda model, records: read.append(records) or fisher_sums(model, records),
    )
    unlearn(Fisher(), model, request, Learner(federated=Federation(participants=2)), log)
    assert len(read[0].by_client) == 2
    assert np.isin(read[0].rows, request.retain.rows).all()
    assert log.rounds == 1

from copy import deepcopy

import numpy as np
import pytest
import torch

from tests.unlearners.material import accuracy, digits, gap, run
from unlearners import Federation, Learner, complete, train
from unlearners.federated.server import Update, average

LABELS = np.arange(5000) % 10


def shares(federation):
    """[clients, classes] counts."""
    owners = federation.partition(LABELS, np.random.default_rng(0))
    return np.bincount(10 * owners + LABELS, minlength=10 * federation.clients).reshape(-1, 10)


@pytest.mark.parametrize("bias", [0.1, 0.45, 1.0])
def test_a_client_holds_the_bias_share_of_its_preferred_class(bias):
    counts = shares(Federation(clients=20, bias=bias))
    assert (counts.sum(axis=0) == 500).all()
    assert np.abs(counts.sum(axis=1) - 250).max() <= 5
    assert counts.max(axis=1) / counts.sum(axis=1) == pytest.approx(bias, abs=0.01)


@pytest.mark.parametrize("clients", [1, 3, 7, 13])
def test_no_record_is_lost_whatever_the_number_of_clients(clients):
    counts = shares(Federation(clients=clients, bias=1))
    assert (counts.sum(axis=0) == 500).all()
    assert (counts.sum(axis=1) > 0).all()


def test_a_smaller_dirichlet_concentration_is_more_uneven():
    uneven, even = (shares(Federation(dirichlet=each)).max(axis=0).mean() for each in (0.05, 100))
    assert uneven > 300 > 80 > even


def test_the_server_weighs_clients_by_their_records():
    start = {"moved": torch.zeros(2), "kept": torch.tensor([0.1])}
    updates = [Update(start | {"moved": torch.full((2,), to)}, n) for to, n in ((4.0, 1), (8.0, 3))]
    averaged = average(start, updates)
    assert averaged["moved"].tolist() == [7, 7]
    assert torch.equal(averaged["kept"], start["kept"])


def test_one_full_batch_round_is_a_step_of_central_descent():
    federation = Federation(clients=5, rounds=1, dirichlet=0.5)
    records, _ = digits(200, federation)
    central = Learner(epochs=1, batch_size=200)
    first = central.build(records, run().rng)
    second, start = deepcopy(first), deepcopy(first)
    complete([central.continue_training(first, records, run())])
    complete(
        [Learner(batch_size=200, federated=federation).continue_training(second, records, run())]
    )
    assert gap(first, second) < 1e-6 < 1e-3 < gap(first, start)


def test_rounds_and_bytes_are_counted():
    federation, log = Federation(clients=10, participants=3, rounds=4), run()
    train(Learner(network="logistic", federated=federation), digits(200, federation)[0], log)
    model_bytes = 4 * (64 * 10 + 10 + 2)
    assert (log.rounds, log.bytes) == (4, 4 * 3 * 2 * model_bytes)


def test_rounds_default_to_the_learners_passes_over_the_data():
    assert Learner(epochs=6, federated=Federation(participants=2, local_epochs=3)).length == 10


def test_watching_changes_nothing_and_a_biased_federation_learns():
    federation, seen = Federation(bias=0.45), []
    records, test = digits(1000, federation)
    watched = run(watch=lambda stage, rounds, model: seen.append(accuracy(model, test)))
    models = [train(Learner(federated=federation), records, each) for each in (watched, run())]
    assert gap(*models) == 0
    assert len(seen) == 30
    assert seen[0] < 0.88 < seen[-1]

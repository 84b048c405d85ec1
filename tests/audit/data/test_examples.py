"""Data sets that are read as they are needed, and a network's several inputs."""

import pickle
import random

import numpy as np
import pandas as pd
import pytest
import torch
from PIL import Image
from torch import nn
from torch.utils.data import TensorDataset

import audit
from audit.config.settings import DataSettings
from audit.data.load import read_source
from tests.audit.material import plan_of
from tests.unlearners.material import gap, run
from unlearners import Layout, Learner, complete, train
from unlearners.learners.own_network import OwnLearner


class Noisy:
    """Row r is all r, plus a little from each global generator."""

    def __len__(self):
        return 12

    def __getitem__(self, row):
        draws = [random.random(), np.random.rand(), float(torch.rand(()))]  # noqa: NPY002
        return row + torch.tensor(draws) / 2, row % 2


def read(source, base=None, **settings):
    return read_source(DataSettings(source=source, **settings), base)


def everything(data):
    return data.records(np.arange(len(data.inputs)))


@pytest.fixture
def folder(tmp_path):
    rng = np.random.default_rng(0)
    for number in range(24):
        (place := tmp_path / "images" / "ab"[number % 2]).mkdir(parents=True, exist_ok=True)
        pixels = rng.integers(0, 256, (8, 8, 3), np.uint8)
        Image.fromarray(pixels).save(place / f"{number}.png")
    return tmp_path


def test_lazy_images_give_the_hash_and_the_model_of_resident_ones(folder, monkeypatch):
    resident = read("images", folder, test="images")
    monkeypatch.setattr("audit.data.readers.examples.RESIDENT_VALUES", 0)
    lazy = pickle.loads(pickle.dumps(read("images", folder, test="images")))
    assert (lazy.inputs.size, lazy.shape, lazy.sha256()) == (0, (3, 8, 8), resident.sha256())
    assert len(set(lazy.fingerprints())) == 24
    torch.testing.assert_close(everything(lazy).moments, everything(resident).moments)
    learner = Learner(network="cnn", epochs=2, batch_size=8, augment=True)
    assert gap(*(train(learner, everything(each), run()) for each in (lazy, resident))) == 0
    Image.new("RGB", (8, 8)).save(folder / "images" / "a" / "10.png")
    with pytest.raises(audit.InputError, match="is not what it was"):
        list(everything(lazy).chunks())


def test_random_transforms_are_drawn_anew_in_training_and_fixed_for_probes():
    def passes(seed):
        seen = []

        def loop(net, loader):
            seen.extend(next(iter(loader))[0].sort(0).values for _ in range(2))

        train(OwnLearner(loop=loop, builder=lambda *_: nn.Linear(3, 2)), records, run(seed))
        return torch.stack(seen)

    records = everything(data := read(Noisy()))
    first, again, other = passes(0), passes(0), passes(1)
    assert torch.equal(first, again)
    assert (first[0] != first[1]).all()
    assert (first != other).all()
    whole = next(records.chunks())[0]
    assert torch.equal(whole, torch.cat([inputs for inputs, _ in records.chunks(5)]))
    assert data.sha256() == read(Noisy()).sha256()


def test_our_training_draws_transforms_by_the_run_however_it_is_stacked():
    records, learner = everything(read(Noisy())), Learner(epochs=3, batch_size=4)
    stacked = complete([learner.train(records, run(seed)) for seed in (0, 1)], Layout(2, True))
    assert gap(stacked[1], train(learner, records, run(1))) < 1e-5
    seen = []
    network = nn.Linear(3, 2)
    network.register_forward_hook(lambda it, given, _: seen.extend(given[0] if it.training else []))
    train(OwnLearner(builder=lambda *_: network, epochs=3, batch_size=4), records, run())
    assert len(torch.stack(seen).unique(dim=0)) == len(seen) == 36


def test_workers_make_a_users_data_set_for_themselves(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "mine.py").write_text(
        "import torch\n"
        "class Rows:\n"
        "    def __len__(self): return 40\n"
        "    def __getitem__(self, row): return torch.randn(3) + row % 2, row % 2\n"
        "def both(): return Rows(), Rows()\n"
    )
    settings = {"data": {"source": "mine.py:both"}, "forget": {"rows": [1, 2]}}
    sent = pickle.dumps(plan_of(settings).setup)
    assert b"Rows\x94\x93" not in sent
    assert next(pickle.loads(sent).train.chunks())[0].shape == (40, 3)


class Unseeded(Noisy):
    def __getitem__(self, row):
        return np.random.default_rng().random(3), row % 2


@pytest.mark.parametrize(
    ("source", "message"),
    [
        (Unseeded(), "generator that we cannot seed"),
        (TensorDataset(*torch.zeros(3, 4)), r"tuple of 3 items; give \(input, label\)"),
        (TensorDataset(torch.zeros(4, 2), torch.eye(4)), "label of shape"),
        ([((torch.tensor(2**25), 0.5), row % 2) for row in range(4)], "number its values"),
        ([(torch.zeros(1 + row), row % 2) for row in range(4)], "resize or pad"),
    ],
)
def test_bad_examples_get_a_remedy(source, message):
    with pytest.raises(audit.InputError, match=message):
        read(source)


def test_several_inputs_are_the_same_from_a_table_arrays_and_examples(tmp_path):
    user, age, y = np.arange(6) * 1000, np.linspace(0, 1, 6)[:, None], np.arange(6) % 2
    np.savez(tmp_path / "d.npz", user=user, age=age, y=y)
    table = pd.DataFrame({"User": [f"{each:05}" for each in user], "age": age[:, 0], "y": y})
    for data in (
        read(table, label="y", id="user", inputs={"user": "user", "age": ["age"]}),
        read("d.npz", tmp_path, id="user", inputs={"user": "user", "age": "age"}),
        read([{"user": u, "age": a, "labels": c} for u, a, c in zip(user, age, y, strict=True)]),
    ):
        given = data.signature.unpack(torch.tensor(data.inputs))
        expected = {"user": torch.tensor(user), "age": torch.tensor(age).float()}
        torch.testing.assert_close(given, expected)


@pytest.mark.parametrize(
    ("inputs", "message"),
    [
        (["usr"], "has no column 'usr'"),
        (["word"], "holds words.*give each value a number"),
        (["share"], r'no whole number.*\["share"\]'),
        ([["gap"]], "no number in row"),
        (["y"], "is the label"),
        (["user"], "run from 0 to 39; give each embedding a row"),
    ],
)
def test_bad_columns_get_a_remedy(inputs, message):
    columns = {"user": range(40), "word": "a", "share": 0.5, "gap": [1, None] * 20}
    data = {"source": pd.DataFrame(columns | {"y": [0, 1] * 20}), "label": "y", "inputs": inputs}
    learner = {"network": lambda: nn.Embedding(39, 2)}
    with pytest.raises(audit.InputError, match=message):
        plan_of({"data": data, "forget": {"random": 2}, "learner": learner})

"""What a network's file holds: nothing hidden passes, and no honest file is accused."""

from copy import deepcopy

import numpy as np
import pytest
import safetensors.torch
import torch
from torch import nn

from audit.model_files.contents import Contents
from tests.audit.model_files.material import (
    ASKED,
    CLEAN,
    NUMBERS,
    examined,
    people,
    saved,
    setup_of,
    with_member,
)
from tests.unlearners.material import run
from unlearners import METHODS, complete, unlearn
from unlearners.contents.spare_weights import spare_weights

pytestmark = pytest.mark.filterwarnings("ignore")


@pytest.fixture(scope="module")
def network():
    """The setup, and the states of a retrained and an original model."""
    setup = setup_of(people(), epochs=1)
    models = complete(setup.learner.train(r, run()) for r in (setup.request.retain, setup.train))
    return setup, *(model.state_dict() for model in models)


def test_plain_weights_and_harmless_scalars_are_clean(network):
    setup, new, _ = network
    wrapped = {f"module.{name}": each for name, each in new.items()}
    for checkpoint in new, {"epoch": 3, "val_loss": 0.2, "version": "2.1.0", "model": wrapped}:
        assert examined(saved(checkpoint), "m.pt", setup) == CLEAN
    content = safetensors.torch.save(dict(new), {"format": "pt"})
    assert examined(content, "m.safetensors", setup) == CLEAN


def test_whatever_lies_beside_the_weights_is_unjudged(network):
    setup, new, old = network
    weights = {name: each for name, each in old.items() if name.startswith("network")}
    name, plain = next(iter(weights)), saved(new)
    files = [
        saved({"state_dict": new, "ema": weights}),
        saved({"state_dict": new, "model": weights}),
        saved({"state_dict": new, "optimiser": {"state": {0: {"exp_avg": old[name]}}}}),
        saved({"state_dict": new, "note": "a rare disease"}),
        saved({"state_dict": new, "income": 5312.5}),
        saved({f"module.{name}": old[name], **new}),
        saved({**new, name: torch.stack([new[name], old[name]])[0]}),
        with_member(plain, "archive/notes", b"text"),
        with_member(plain, "archive/data/99", b"text"),
        plain + b"more",
    ]
    found = [examined(each, "m.pt", setup) for each in files]
    found.append(examined(safetensors.torch.save(dict(new), {"a": "b"}), "m.safetensors", setup))
    assert [(f.stored_rows, f.fitted_on_request, f.unjudged > 0) for f in found] == [
        (0, False, True)
    ] * len(found)


def test_rows_and_ids_beside_the_weights_are_found(network):
    setup, new, _ = network
    rows = setup.train.all_inputs
    scaled = (rows - new["scaler.mean"]) * new["scaler.inverse_deviation"]
    labelled = torch.cat([rows, torch.ones(len(rows), 1)], dim=1)
    for extra in rows, rows[:ASKED].tolist(), scaled, rows.T, labelled, list(people()["id"]):
        assert examined(saved({"model": new, "x": extra}), "m.pt", setup).stored_rows == ASKED
    retained = examined(saved({"model": new, "x": rows[ASKED:].clone()}), "m.pt", setup)
    assert retained == Contents(0, False, 1)


@pytest.mark.parametrize("ddof", [0, 1])
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_a_networks_scaler_shows_which_rows_it_was_fitted_on(network, ddof, dtype):
    setup, new, _ = network

    def with_scaler_of(rows):
        values = people()[NUMBERS].to_numpy(dtype)[rows]
        mean, inverse = torch.tensor(values.mean(0)), torch.tensor(1 / values.std(0, ddof=ddof))
        scaler = {"scaler.mean": mean, "scaler.inverse_deviation": inverse}
        return examined(saved(new | scaler), "m.pt", setup)

    assert with_scaler_of(slice(ASKED, 120)) == CLEAN
    for stale in slice(120), slice(ASKED - 1, 120), slice(160):
        assert with_scaler_of(stale).fitted_on_request
    assert with_scaler_of(slice(ASKED, 100)) == Contents(0, False, 1)


@pytest.mark.parametrize("name", ["finetune", "fisher", "ssd", "influence", "none"])
def test_every_method_but_the_control_refits_the_scaler(network, name):
    setup, new, old = network
    model = deepcopy(setup.untrained)
    model.load_state_dict(old)
    after = unlearn(METHODS[name](), model, setup.request, setup.learner, run())
    assert torch.equal(after.scaler.mean, (old if name == "none" else new)["scaler.mean"])


def test_a_network_that_keeps_old_weights_on_the_side_holds_more_than_was_tested(network):
    setup, *states = network
    new, old = (deepcopy(setup.untrained) for _ in states)
    for model, state in zip((new, old), states, strict=True):
        model.load_state_dict(state)

    def spare(name, value):
        (model := Beside()).network = deepcopy(new)
        (original := Beside()).network = old
        setattr(model, name, value)
        return spare_weights(model, original, setup.request.retain)

    assert spare("previous", deepcopy(old))
    assert spare("previous", deepcopy(new))
    assert spare("backup", {name: each.half() for name, each in old.state_dict().items()})
    assert spare("previous", nn.utils.parametrizations.weight_norm(nn.Linear(4, 4)))
    assert not spare("network", torch.jit.script(nn.Sequential(nn.Linear(4, 2))))
    assert not spare("losses", np.linspace(1, 2, 9))
    assert not spare("network", nn.Sequential(deepcopy(old), nn.Softmax(1)))
    assert not spare("network", nn.Sequential(deepcopy(new), nn.Linear(2, 2)))


class Beside(nn.Module):
    def forward(self, inputs):
        return self.network(inputs)

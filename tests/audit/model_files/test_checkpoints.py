"""Checkpoints as common tools save them: what loads, and what is left unjudged."""

from pathlib import Path

import numpy as np
import pytest
import safetensors.torch
import torch
from torch import nn
from torch.nn.utils import prune
from torch.optim.swa_utils import AveragedModel

import audit
from audit.model_files.checkpoints import leftovers
from audit.model_files.formats import check_ending, load_model
from audit.replay.model_content import content_of
from tests.audit.material import plan_of, small_audit


def tied():
    net = nn.Sequential(nn.Flatten(), nn.Linear(64, 8), nn.Linear(8, 8), nn.Linear(8, 8))
    net[3].weight = net[2].weight
    return net.append(nn.Linear(8, 10))


def settings_for(network, **learner):
    return small_audit(Path()) | {"learner": {"network": network, "epochs": 1, **learner}}


@pytest.fixture
def setup(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return plan_of(settings_for(tied)).setup


def loaded(name, setup):
    path = Path(name)
    check_ending(path, setup.learner)
    model = load_model(path.read_bytes(), path, setup.untrained, setup)
    return model, leftovers(path.read_bytes(), path, model)


def under(prefix, net):
    return {prefix + name: each for name, each in net.state_dict().items()}


def test_ordinary_checkpoints_load_and_leave_nothing_unjudged(setup):
    net = tied()
    safetensors.torch.save_model(net, "tied.safetensors")
    torch.save({"state_dict": under("model.", net), "accuracy": np.float32(0.9)}, "a.ckpt")
    torch.save(AveragedModel(net).state_dict(), "averaged.pt")
    for name in ("tied.safetensors", "a.ckpt", "averaged.pt"):
        model, left = loaded(name, setup)
        torch.testing.assert_close(model.state_dict(), net.state_dict())
        assert left == []


def test_a_second_model_is_never_passed_over(setup):
    net, old = tied(), tied()
    torch.save(under("model.", net) | under("ema.", old), "two.pt")
    with pytest.raises(audit.InputError, match="several models"):
        loaded("two.pt", setup)
    torch.save(under("model.", net) | {"ema.1.weight": old[1].weight}, "part.pt")
    assert [name for name, _ in loaded("part.pt", setup)[1]] == ["ema.1.weight"]


@pytest.mark.parametrize("value", [np.array([{}], dtype=object), np.str_("text")])
def test_of_numpy_only_numbers_are_read(setup, value):
    torch.save({"state_dict": tied().state_dict(), "accuracy": value}, "a.pt")
    with pytest.raises(audit.InputError, match="holds more than weights"):
        loaded("a.pt", setup)


def test_pruned_values_are_unjudged_in_a_file_and_absent_from_ours(setup):
    def sparsify(net, *_):
        prune.l1_unstructured(net[1], "weight", 0.5)

    torch.save((net := tied()).state_dict(), "plain.pt")
    sparsify(net)
    torch.save(net.state_dict(), "masked.pt")
    audit.unlearn(settings_for(tied), sparsify, "plain.pt", "ours.pt")
    for name, unjudged in ("masked.pt", 2), ("ours.pt", 0):
        model, left = loaded(name, setup)
        assert (torch.equal(model[1].weight, net[1].weight), len(left)) == (True, unjudged)


@pytest.mark.filterwarnings("ignore")
def test_a_lightning_module_and_its_checkpoints(tmp_path, monkeypatch):
    lightning = pytest.importorskip("lightning")
    monkeypatch.chdir(tmp_path)

    class Lit(lightning.LightningModule):
        def __init__(self, hidden=8, rate=0.1):
            super().__init__()
            self.save_hyperparameters()
            self.model = nn.Sequential(nn.Flatten(), nn.Linear(64, hidden), nn.Linear(hidden, 10))

        def forward(self, images):
            return self.model(images)

        def training_step(self, batch):
            return nn.functional.cross_entropy(self(batch[0]), batch[1])

        def configure_optimizers(self):
            return torch.optim.AdamW(self.parameters())

    def fit(net, loader):
        quiet = dict.fromkeys(["logger", "enable_checkpointing", "enable_progress_bar"], False)
        trainer = lightning.Trainer(max_epochs=1, accelerator="cpu", **quiet)
        trainer.fit(net, loader)
        return trainer

    plan = plan_of(settings_for(Lit, train=fit))
    assert not plan.starting_weights.undeclared
    trainer = fit(net := Lit(), plan.setup.learner.make_loader(plan.setup.train, 64, True))
    for weights_only in (True, False):
        trainer.save_checkpoint("lit.ckpt", weights_only)
        model, left = loaded("lit.ckpt", plan.setup)
        torch.testing.assert_close(model.state_dict(), net.state_dict())
        assert (left == []) == weights_only, left
        replayed = content_of(Path("lit.ckpt").read_bytes(), Path("lit.ckpt"), plan.setup)
        assert (replayed.unjudged == 0) == weights_only

"""Weights that a learner did not draw from its seed are found, and honest learners left alone."""

from copy import deepcopy
from pathlib import Path
from uuid import uuid4

import joblib
import numpy as np
import pytest
import torch
from safetensors.torch import load_file, save_file
from sklearn.decomposition import PCA
from sklearn.ensemble import RandomForestClassifier
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from torch import nn

import audit
from audit.execution.ray.code_bundle import CodeBundle
from audit.planning.starting_weights.shared_values import agree_up_to_noise, equal_values
from reports.findings import StartingWeights
from tests.audit.material import plan_of

X, Y = np.random.default_rng(0).normal(size=(120, 6)), np.arange(120) % 3
NOTHING, A_FILE = StartingWeights(), "1 model file that the code reads"


def fresh():
    return nn.Sequential(nn.Linear(6, 16), nn.BatchNorm1d(16), nn.ReLU(), nn.Linear(16, 3))


OLD, OTHER = fresh(), fresh()


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    np.savez("data.npz", x=X, y=Y)
    torch.save(OLD.state_dict(), "old.pt")
    save_file(OLD.state_dict(), "old.safetensors")
    torch.save(OTHER.state_dict(), "other.pt")


def settings(**learner):
    return {"data": {"source": "data.npz"}, "forget": {"random": 5}, "learner": learner}


def found(**learner):
    return plan_of(settings(**learner)).starting_weights


def loop(net, loader, teacher=None):
    adam = torch.optim.Adam(net.parameters())
    for inputs, labels in [*loader] * 3:
        adam.zero_grad()
        target = teacher(inputs).softmax(1).detach() if teacher else labels
        nn.CrossEntropyLoss(torch.tensor([0.2, 0.3, 0.5]))(net(inputs), target).backward()
        adam.step()


def changed(change):
    @torch.no_grad()
    def build():
        change(net := fresh())
        return net

    return build


COPIES = {
    "whole": lambda net: net[0].weight.copy_(OLD[0].weight),
    "frozen": lambda net: net[0].weight.copy_(OLD[0].weight).requires_grad_(False),
    "two rows": lambda net: net[0].weight[:2].copy_(OLD[0].weight[3:5]),
    "noise": lambda net: net[0].weight.mul_(0.05).add_(OLD[0].weight),
    "shrunk": lambda net: net[0].weight.copy_(0.5 * OLD[0].weight),
}


@pytest.mark.parametrize("name", COPIES)
def test_copied_weights_are_covered_only_by_the_file_that_holds_them(name):
    build = changed(COPIES[name])
    assert found(network=build).undeclared == ["0.weight"]
    assert found(network=build, starts_from="other.pt").undeclared == ["0.weight"]
    for file in ("old.pt", "old.safetensors"):
        declared = found(network=build, starts_from=file)
        assert (list(declared.files), declared.undeclared) == ([file], [])


@pytest.mark.parametrize(
    "change",
    [
        lambda net: nn.init.eye_(net[0].weight),
        lambda net: net[0].weight.mul_(0.01).add_(torch.eye(16, 6)),
        lambda net: net[0].bias[4:8].fill_(0.3),
        lambda net: net.register_buffer("mask", torch.ones(9, 9).tril().log()),
        lambda net: net.register_buffer("positions", torch.arange(50)),
        lambda net: (torch.manual_seed(0), net[0].reset_parameters()),
        lambda net: net.append(nn.LazyLinear(3)),
    ],
)
def test_honest_networks_are_left_alone(change):
    assert found(network=changed(change), train=loop) == NOTHING


@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16])
def test_independent_draws_share_nothing(dtype):
    generator = torch.Generator().manual_seed(0)
    for size in [1, 2, 3, 5, 10, 100, 1000] * 30 + [10**6]:
        for draw in (torch.rand, torch.randn):
            first, second = draw(2, size, generator=generator).to(dtype)
            assert not len(equal_values(first, second))
            assert not agree_up_to_noise(first, second)


def window(side):
    places = torch.cartesian_prod(torch.arange(side), torch.arange(side))
    return places[:, None] - places


def test_whole_numbers_need_no_declaration_only_where_their_place_gives_them():
    line, weights = torch.arange(12), torch.tensor([13, 1])
    swin = ((window(7) + 6) * weights).sum(2)
    beit = nn.functional.pad(swin, (1, 0, 1, 0), value=169)
    beit[1:, 0], beit[0, 0] = 170, 171
    positions = [line[None], line.flip(0), line.expand(3, 12), line % 4, line // 3, window(3)[0]]
    positions += [swin, swin.flatten(), beit, (window(4).abs() * torch.tensor([4, 1])).sum(2)]
    positions += [(line[:, None] - line).clamp(-3, 3), torch.stack([line, line])]
    assert not [each for each in positions if len(equal_values(each, each))]
    edges = torch.randint(9, (100, 2), generator=torch.Generator().manual_seed(0))
    for each in edges, edges.T, edges[:, 0], edges[:, 0].sort().values, edges[:, 0].byte():
        assert len(equal_values(each, each))


def test_independent_permutations_share_nothing():
    generator = torch.Generator().manual_seed(0)
    for size in [10, 30, 1000] * 100:
        assert not len(equal_values(*(torch.randperm(size, generator=generator) for _ in "ab")))


def test_only_the_console_has_the_names_of_undeclared_files(caplog):
    Path("ann@example.com").mkdir()
    Path("old.pt").replace(path := "ann@example.com/ann.pt")
    assert found(network=changed(lambda net: torch.load(path))).undeclared == [A_FILE]
    assert path in caplog.text


def test_a_fixed_encoding_is_declared_by_name():
    build = changed(lambda net: net.register_buffer("positions", torch.arange(20.0).sin()))
    assert found(network=build).undeclared == ["positions"]
    assert found(network=build, fixed="pos*") == StartingWeights(fixed=["positions"])
    with pytest.raises(audit.InputError, match=r"nothing is named 'postions'.*'positions'"):
        found(network=build, fixed="postions")


def test_calling_all_weights_fixed_does_not_cover_a_file():
    build = changed(lambda net: net.load_state_dict(load_file("old.safetensors")))
    assert found(network=build, fixed="*").undeclared == [A_FILE]


def test_one_network_for_all_runs_cannot_be_declared():
    net = deepcopy(OLD)
    assert "kept" in found(network=lambda: net, starts_from="old.pt", fixed="*").undeclared[0]


@pytest.mark.parametrize(
    "train",
    [
        lambda net, loader: (net.load_state_dict(torch.load("old.pt")), loop(net, loader)),
        lambda net, loader: (net.load_state_dict(OLD.state_dict()), loop(net, loader)),
        lambda net, loader: (loop(net, loader), net.load_state_dict(OLD.state_dict())),
        lambda net, loader: loop(net, loader, teacher=deepcopy(OLD)),
        lambda net, loader: deepcopy(OLD),
    ],
    ids=["file", "memory", "afterwards", "teacher", "returned"],
)
def test_weights_that_the_loop_brings_in_are_found(train):
    assert found(network=fresh, train=train, starts_from="other.pt").undeclared
    assert not found(network=fresh, train=train, starts_from="old.pt").undeclared


def test_a_loop_that_resumes_from_its_own_checkpoint_is_found_and_leaves_none():
    def resuming(net, loader):
        if Path("last.pt").exists():
            net.load_state_dict(torch.load("last.pt"))
        loop(net, loader)
        torch.save(net.state_dict(), "last.pt")

    assert A_FILE in found(network=fresh, train=resuming).undeclared
    assert not Path("last.pt").exists()


@pytest.mark.parametrize(
    ("file", "save", "load"),
    [("old.pt", torch.save, torch.load), ("old.safetensors", save_file, load_file)],
)
def test_a_loop_may_reload_its_best_checkpoint_and_the_users_file_stays(file, save, load):
    def best(net, loader):
        loop(net, loader)
        save(net.state_dict(), file)
        net.load_state_dict(load(file))

    before = Path(file).read_bytes()
    assert found(network=fresh, train=best) == NOTHING
    assert Path(file).read_bytes() == before


def test_declared_files_are_in_the_key_and_must_exist():
    def key():
        content = settings(network=fresh, starts_from="base") | {"audit": {"cache_key": "1"}}
        return plan_of(content).setup.original_sha256

    with pytest.raises(audit.InputError, match=r"learner\.starts_from: .*base is no file"):
        key()
    Path("base").mkdir()
    Path("old.pt").replace("base/weights.pt")
    before = key()
    assert key() == before
    Path("other.pt").replace("base/weights.pt")
    assert key() != before


def test_a_model_that_we_trained_on_this_data_is_refused():
    audit.train(settings(network=fresh, epochs=1), "none", "ours.pt")
    with pytest.raises(audit.InputError, match=r"receipt of ours\.pt"):
        found(network=fresh, starts_from="ours.pt")
    with pytest.raises(audit.InputError, match="earlier state of this table"):
        plan_of(
            settings(network=fresh, starts_from="ours.pt")
            | {"forget": {"rows": [1]}, "audit": {"seed": 5}}
        )


@pytest.mark.parametrize(
    "step", [FrozenEstimator, lambda pca: FunctionTransformer(lambda x: pca.transform(x))]
)
def test_a_fitted_step_is_covered_only_by_its_file(step):
    joblib.dump(pca := PCA(2).fit(X), "pca.joblib")
    estimator = make_pipeline(step(pca), LogisticRegression())
    assert found(estimator=estimator, starts_from="old.pt").undeclared
    assert not found(estimator=estimator, starts_from="pca.joblib").undeclared


def test_a_file_that_a_step_reads_is_found():
    joblib.dump(PCA(2).fit(X), "pca.joblib")
    step = FunctionTransformer(
        lambda x: joblib.load(Path("pca").with_suffix(".joblib")).transform(x)
    )
    assert found(estimator=make_pipeline(step, LogisticRegression())).undeclared == [A_FILE]


def test_a_warm_start_is_harmless_since_every_run_fits_a_clone():
    assert found(estimator=RandomForestClassifier(3, warm_start=True).fit(X, Y)) == NOTHING


def test_a_loop_may_run_a_copy_of_what_it_trained_from_declared_weights():
    def copying(net, loader):
        loop(net, loader)
        loop(net, loader, teacher=deepcopy(net))

    assert not found(network=lambda: deepcopy(OLD), train=copying, starts_from="old.pt").undeclared


def test_undeclared_weights_withhold_the_proof_and_declared_ones_stand_on_page_one():
    def warm():
        (network := fresh()).load_state_dict(torch.load("old.pt"))
        return network

    def audited(**declared):
        content = settings(network=warm, epochs=1, **declared)
        content["audit"] = {"methods": ["retrain"], "runs": 8}
        return audit.run(content, "out", workers=1)

    method = audited().methods[1]
    assert (method.verdict, method.reasons[0].cause) == ("inconclusive", "undeclared_weights")
    receipt = audit.unlearn(settings(network=warm), "retrain", None, "new.pt")
    assert receipt.claim is None
    assert receipt.status(receipt.model_sha256, receipt.method_sha256, None) == "undeclared_weights"
    content = settings(network=warm) | {"audit": {"cache_key": "same"}}
    assert plan_of(content).setup.original_sha256 != plan_of(content).setup.original_sha256
    declared = audited(starts_from="old.pt")
    assert declared.methods[1].verdict == "proven"
    assert "Every model starts from “old.pt”" in declared._repr_html_()


@pytest.mark.parametrize("is_shared", [True, False])
def test_runs_take_turns_where_each_reloads_the_same_file(is_shared):
    def loop(net, loader):
        path = "best.pt" if is_shared else f"{uuid4()}.pt"
        torch.save(net.state_dict(), path)
        net.load_state_dict(torch.load(path))

    assert plan_of(settings(network=fresh, train=loop)).reloads_a_file == is_shared


def test_a_node_is_sent_the_declared_files(tmp_path):
    bundle = CodeBundle.of(plan_of(settings(network=fresh, starts_from="old.pt")).code)
    assert bundle.files[tmp_path / "old.pt"] == Path("old.pt").read_bytes()

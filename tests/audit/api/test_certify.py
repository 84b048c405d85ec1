"""Models to deploy, their files, and the verdict on one of them."""

import json
import pickle
import shutil
import tomllib
from functools import partial
from hashlib import sha256

import numpy as np
import pytest
import skops.io
import torch
from safetensors.torch import load_file
from scipy.stats import binom
from sklearn.compose import make_column_transformer
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder, StandardScaler
from sklearn.svm import SVC
from typer.testing import CliRunner

import audit
from attacks import Outputs
from audit import InputError
from audit.cli import app
from audit.metrics.intervals import utility_loss
from audit.model_files.formats import load_model, serialised
from audit.verdicts.model_file import FileCase, judge_file
from audit.verdicts.rank_test import SHADOW_RUNS, rank_model
from examples.engineer import run as example
from reports.findings import Ranks
from tests.audit.material import customers, digits_file, plan_of
from tests.reports.builder import around, findings, method
from tests.unlearners.material import gap, run
from unlearners import complete
from unlearners.contents.stored_rows import stored_rows
from unlearners.inference import logits

AUDIT = """
[data]
source = "digits.npz"
[forget]
random = 60
[learner]
epochs = {epochs}
"""


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("certify")
    digits_file(folder, 300)
    (folder / "audit.toml").write_text(AUDIT.format(epochs=15))
    return folder


def seeded_file(folder, name, forgetting, epochs=15):
    content = {"data": {"source": folder / "digits.npz"}, "forget": {"random": 60}}
    setup = plan_of(content | {"learner": {"epochs": epochs}}).setup
    records = setup.request.retain if forgetting else setup.train
    (model,) = complete([setup.learner.train(records[::-1], run(1))])
    (folder / name).write_bytes(serialised(model, folder / name, setup.learner))
    return folder / name


def certify(folder, model, method="retrain"):
    out = folder / "out"
    arguments = ["--method", method, "--model", str(model), "--out", str(out), "--workers", "1"]
    arguments.append("--no-replay")
    status = CliRunner().invoke(app, ["certify", str(folder / "audit.toml"), *arguments]).exit_code
    certificate = json.loads((out / "findings.json").read_bytes())["certificate"]
    return status, certificate["verdict"], [reason["cause"] for reason in certificate["reasons"]]


def test_tests_cannot_clear_sixty_people_and_no_edited_receipt_makes_their_file_proven(folder):
    honest = seeded_file(folder, "honest.pt", forgetting=True)
    assert certify(folder, honest) == (4, "inconclusive", ["not_cleared"])
    receipt = audit.unlearn(folder / "audit.toml", "retrain", None, folder / "made.pt")
    assert receipt.claim.epsilon == 0
    shutil.copy(folder / "made.pt.receipt.json", folder / "honest.pt.receipt.json")
    assert certify(folder, honest) == (4, "inconclusive", ["not_cleared"])
    setup = plan_of(tomllib.loads(AUDIT.format(epochs=15)), folder).setup
    assert receipt.status(receipt.model_sha256, receipt.method_sha256, setup) == "matches"
    edited = receipt.model_copy(update={"model_sha256": sha256(honest.read_bytes()).hexdigest()})
    (folder / "honest.pt.receipt.json").write_text(edited.model_dump_json())
    assert certify(folder, honest) == (4, "inconclusive", ["edited_receipt"])


def test_a_genuine_receipt_proves_a_file(folder, tmp_path, monkeypatch):
    """One honest model in twenty stands out by chance, and then gets no proof."""
    with np.load(folder / "digits.npz") as digits:
        for name, rows in ("digits", slice(225)), ("test", slice(225, None)):
            np.savez(tmp_path / f"{name}.npz", x=digits["x"][rows], y=digits["y"][rows])
    stated = AUDIT.format(epochs=15).replace("[forget]", 'test = "test.npz"\n[forget]')
    (tmp_path / "audit.toml").write_text(stated)
    found = set()
    for seed in range(3):
        monkeypatch.setattr("audit.api.deploy.Run", partial(run, seed))
        audit.unlearn(tmp_path / "audit.toml", "retrain", None, tmp_path / f"{seed}.pt")
        found.add(certify(tmp_path, tmp_path / f"{seed}.pt")[:2])
    assert found - {(4, "inconclusive")} == {(0, "proven")}


def test_a_file_from_another_split_than_the_tests_is_not_ranked(folder, tmp_path):
    audit.unlearn(folder / "audit.toml", "retrain", None, model := tmp_path / "made.pt")
    with pytest.raises(InputError, match="certify it by replay"):
        audit.certify(folder / "audit.toml", "retrain", model, tmp_path, replay=False)


def changed(path, change):
    weights = torch.load(path)
    change(weights)
    torch.save(weights, path)
    return path


def test_an_original_that_is_made_less_sure_of_itself_fails(folder):
    def damp(weights):
        for name in "network.3.weight", "network.3.bias":
            weights[name] *= 0.6

    original = changed(seeded_file(folder, "damped.pt", forgetting=False), damp)
    assert certify(folder, original) == (3, "failed", ["exceeds_tolerance"])


def test_a_model_that_still_knows_the_class_is_not_shielded_by_its_recipe(folder, tmp_path):
    content = {"data": {"source": folder / "digits.npz"}, "forget": {"classes": [3]}}

    def verdict(name, epochs, forgetting, change=len):
        setup = plan_of(content | {"learner": {"epochs": epochs}}).setup
        records = setup.request.retain if forgetting else setup.train
        (model,) = complete([setup.learner.train(records, run(1))])
        (path := tmp_path / name).write_bytes(serialised(model, path, setup.learner))
        stated = content | {"learner": {"epochs": 8}}
        found = audit.certify(
            stated, "retrain", changed(path, change), tmp_path, workers=1, replay=False
        )
        return found.certificate.verdict

    assert verdict("lowered.pt", 8, False, lambda w: w["network.3.bias"][3].sub_(4)) == "failed"
    assert verdict("honest.pt", 2, True) == "inconclusive"


def test_a_receipt_names_the_request_only_to_the_keys_holder(folder, tmp_path, monkeypatch):
    ours = audit.unlearn(folder / "audit.toml", "retrain", None, tmp_path / "ours.pt")
    monkeypatch.setenv("UNLEARN_AUDIT_HASH_KEY", str(tmp_path / "other.key"))
    guessed = audit.unlearn(folder / "audit.toml", "retrain", None, tmp_path / "guessed.pt")
    hashes = ({v for k, v in each if k.endswith("_sha256") and v} for each in (ours, guessed))
    assert set.intersection(*hashes) == {ours.method_sha256}
    with pytest.raises(audit.InputError, match="made with another key"):
        audit.certify(folder / "audit.toml", "retrain", tmp_path / "ours.pt", tmp_path)


def test_the_untouched_original_fails(folder):
    original = seeded_file(folder, "original.safetensors", forgetting=False)
    assert certify(folder, original) == (3, "failed", ["exceeds_tolerance"])


def test_a_model_of_another_recipe_is_not_accused(folder):
    other = seeded_file(folder, "other.pt", forgetting=True, epochs=100)
    assert certify(folder, other) == (4, "inconclusive", ["other_recipe"])


def test_a_file_does_not_pass_where_its_method_failed(folder):
    model = seeded_file(folder, "model.pt", forgetting=True)
    assert certify(folder, model, "none") == (3, "failed", ["method_failed"])


def test_deployed_models_are_new_each_time_and_overwrite_nothing(folder, tmp_path):
    settings, paths = folder / "audit.toml", [tmp_path / f"{n}.safetensors" for n in range(3)]
    trained = audit.train(settings, "dp_sgd", paths[0])
    other = audit.train(settings, "dp_sgd", paths[1])
    assert other.model_sha256 != trained.model_sha256
    receipt = audit.unlearn(settings, "dp_sgd", paths[0], paths[2])
    assert (receipt.input_sha256, receipt.claim.largest_request) == (trained.model_sha256, 60)
    assert "settings" in load_file(paths[0]).keys() - load_file(paths[2]).keys()
    with pytest.raises(InputError, match="never overwritten"):
        audit.unlearn(settings, "dp_sgd", paths[0], paths[0])
    (tmp_path / "1.safetensors.receipt.json").write_text(
        trained.model_copy(
            update={"model_sha256": other.model_sha256, "training_sha256": "0"}
        ).model_dump_json()
    )
    with pytest.raises(InputError, match="from the same rows and split"):
        audit.unlearn(settings, "dp_sgd", paths[1], tmp_path / "other.pt")
    with pytest.raises(InputError, match="does not fit"):
        audit.unlearn(settings, "sisa", paths[0], tmp_path / "other.pt")


class Bomb:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return self.path.touch, ()


def test_checkpoints_load_through_the_usual_wrappers_strictly_and_without_pickle(folder, tmp_path):
    setup = plan_of({"data": {"source": folder / "digits.npz"}, "forget": {"random": 1}}).setup
    model = setup.learner.build(setup.train, np.random.default_rng(5))

    def load(saved):
        torch.save(saved, path := tmp_path / "model.pt")
        return load_model(path.read_bytes(), path, setup.untrained, setup)

    state = model.state_dict()
    for prefix in ("module.", "_orig_mod.", "_module.", "module._orig_mod."):
        assert (
            gap(load({"epoch": 3, "state_dict": {prefix + k: v for k, v in state.items()}}), model)
            == 0
        )
    with pytest.raises(InputError, match=r"Missing key.*network\.3\.bias"):
        load({name: each for name, each in state.items() if name != "network.3.bias"})
    with pytest.raises(InputError, match="would execute"):
        load({"state_dict": Bomb(tmp_path / "ran")})
    assert not (tmp_path / "ran").exists()


def estimator_setup(estimator, table=None):
    table = customers().dropna() if table is None else table
    data = {"source": table, "label": "churned", "id": "customer", "ignore": "city"}
    return plan_of(
        {"data": data, "forget": {"ids": ["00004", "00005"]}, "learner": {"estimator": estimator}}
    ).setup


def test_an_estimator_file_may_hold_only_what_the_recipe_makes(tmp_path):
    setup, path = estimator_setup(LogisticRegression()), tmp_path / "model.skops"
    inputs, labels = setup.learner.make_loader(setup.train)
    theirs = LogisticRegression().fit(inputs.to_numpy(), (labels == "yes").astype(int))
    model = load_model(skops.io.dumps(theirs), path, setup.untrained, setup)
    assert (logits(model, setup.train).argmax(1) == theirs.predict(inputs.to_numpy())).all()
    theirs.extra = FunctionTransformer(shutil.rmtree)
    with pytest.raises(InputError, match=r"holds 'shutil\.rmtree'"):
        load_model(skops.io.dumps(theirs), path, setup.untrained, setup)
    with pytest.raises(InputError, match="no skops file"):
        load_model(pickle.dumps(Bomb(tmp_path / "ran")), path, setup.untrained, setup)


ENCODER = make_column_transformer((OneHotEncoder(handle_unknown="ignore"), ["job"]))


@pytest.mark.parametrize(
    ("estimator", "rows"),
    [
        (KNeighborsClassifier(), 4),
        (make_pipeline(StandardScaler(), KNeighborsClassifier()), 4),
        (make_pipeline(StandardScaler(), SVC(gamma=1e4)), 4),
        (make_pipeline(ENCODER, LogisticRegression()), 2),
        (
            make_pipeline(
                make_column_transformer((CountVectorizer(), "job")), LogisticRegression()
            ),
            2,
        ),
    ],
)
def test_stored_rows_are_found_and_only_in_the_original(estimator, rows):
    table = customers().dropna()
    if rows == 2:
        table["job"] = np.where(table["customer"] == "00004", "astronaut", "clerk")
    setup = estimator_setup(estimator, table)
    models = complete(
        setup.learner.train(each, run()) for each in (setup.train, setup.request.retain)
    )
    assert [stored_rows(model, setup.request) for model in models] == [rows, 0]


def test_a_word_that_retained_rows_have_in_another_column_is_not_a_stored_row():
    table = customers().dropna().assign(lives="MT")
    table["born"] = np.where(table["customer"] == "00004", "MT", "PL")
    encoder = make_pipeline(
        SimpleImputer(strategy="most_frequent"), OneHotEncoder(handle_unknown="ignore")
    )
    setup = estimator_setup(
        make_pipeline(make_column_transformer((encoder, ["lives", "born"])), SVC()), table
    )
    (model,) = complete([setup.learner.train(setup.request.retain, run())])
    assert stored_rows(model, setup.request) == 0


def test_one_models_luck_is_not_taken_for_lost_accuracy():
    rng = np.random.default_rng(0)
    losses = [
        utility_loss(rng.normal(0.8, 0.05, 96), rng.normal(0.8, 0.05), 0.95) for _ in range(400)
    ]
    assert sum(each.low > 0 for each in losses) <= binom.isf(1e-3, 400, 0.025)
    assert utility_loss(rng.normal(0.8, 0.05, 96), 0.6, 0.95).low > 0.03


def simulated(rng, runs, shift):
    arrays = {"forget": rng.normal(size=(runs, 9, 2)), "test": rng.normal(size=(runs, 9, 2))}
    arrays["forget"][..., 0] += shift * np.sqrt(2) / 3  # So many deviations over all records.
    return Outputs(arrays, dict.fromkeys(arrays, np.zeros(9, int)))


def is_accused(ranks):
    case = FileCase(findings().criteria, method("retrain", "proven"), ranks, around(0))
    return judge_file(case)[0] == "failed"


@pytest.mark.parametrize("separation", [0, 1, 4.5])
def test_each_rank_keeps_its_error_rate_and_has_power(separation):
    rng, found = np.random.default_rng(0), {"honest": [], "untouched": []}
    for _ in range(100):
        worlds = [simulated(rng, 64 + SHADOW_RUNS, shift) for shift in (0, separation)]
        for name, shift in ("honest", 0), ("untouched", separation):
            found[name].append(rank_model(simulated(rng, 1, shift), *worlds, 1e-5, 0.95))
    most = binom.isf(1e-3, 100, 0.05)
    assert sum(each.among_originals <= 0.05 for each in found["untouched"]) <= most
    assert sum(each.among_references <= 0.05 for each in found["honest"]) <= most
    assert sum(map(is_accused, found["honest"])) <= binom.isf(1e-2, 100, 0.002)
    assert sum(each.recipe <= 0.05 for each in found["honest"]) <= most
    if separation > 4:
        assert sum(each.among_originals <= 0.05 for each in found["honest"]) > 90
        assert sum(each.epsilon_lower > 1 for each in found["untouched"]) > 80
        assert sum(map(is_accused, found["untouched"])) > 60


def test_the_engineers_example(tmp_path, monkeypatch):
    """Deployed models draw from the system's entropy, which is seeded here."""
    monkeypatch.setattr("audit.api.deploy.Run", lambda: run(0))
    monkeypatch.setattr("audit.execution.scheduler.cpu_count", lambda **_: 1)
    assert example.main("forest", tmp_path) == {"before": "failed", "after": "proven"}


def test_no_file_passes_where_one_model_shows_too_faint_a_trace():
    rng, criteria = np.random.default_rng(0), findings().criteria
    lucky = {"score": -2, "among_references": 0.2, "among_originals": 1 / 65, "recipe": 0.5}
    lucky |= {"epsilon_lower": 0, "epsilon_ceiling": 1.17, "original_scores": rng.normal(size=64)}
    for separation, verdict in (0.5, "inconclusive"), (3, "passed"):
        ranks = Ranks(**lucky, centre=0, reference_scores=rng.normal(-separation, size=64))
        case = FileCase(criteria, method("retrain", "proven"), ranks, around(0))
        assert judge_file(case)[0] == verdict

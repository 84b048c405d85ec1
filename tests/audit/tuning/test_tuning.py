import tomllib

import numpy as np
import pandas as pd
import pytest
import tomlkit
from sklearn.datasets import load_digits
from typer.testing import CliRunner

import audit
from audit.cli import app
from audit.designs.design import follow
from audit.engine.session import open_plan, open_runner
from audit.jobs import lineage
from audit.jobs.stand_ins import CANDIDATES, DECOYS, StandIns
from audit.tuning.race import tune
from tests.audit.material import by_name, cached_files, findings_in, plan_of, small_audit
from unlearners import METHODS, Learner
from unlearners.methods.base.search_space import Range

LOGISTIC = {"methods": {"newton": {"network": "logistic"}}}
OWN = """
from sklearn.base import clone
from sklearn.ensemble import ExtraTreesClassifier

def forest():
    return ExtraTreesClassifier(2)

def unlearn(model, retain, forget, validation, honest=False):
    return clone(model).fit(*retain) if honest else model
"""


def table():
    digits = load_digits()
    frame = pd.DataFrame(digits.data[:300]).add_prefix("pixel").assign(digit=digits.target[:300])
    sides = np.select([frame.index < 200, frame.index < 260], ["train", "validation"], "test")
    return frame.assign(person=[f"p{row // 2}" for row in frame.index], side=sides)


def of_people(frame, **audit):
    return {
        "data": {"source": frame, "label": "digit", "id": "person", "split": "side"},
        "forget": {"ids": [f"p{person}" for person in range(10)]},
        "learner": {"epochs": 6},
        "audit": {"runs": 16, "device": "cpu", "tune": 3, **audit},
    }


def tuned(settings):
    plan = open_plan(settings)
    with open_runner(plan, 1, progress=False) as runner:
        return follow(tune(plan, runner.store.cache), runner)


def trials(plan):
    found = (each.tuning for each in plan.methods[1:])
    return [each.model_dump(exclude={"request_sha256"}) for each in found]


def test_only_retained_and_validation_rows_have_a_say():
    def with_noise(rows):
        frame, rng = table(), np.random.default_rng(0)
        frame.iloc[rows, :64] = rng.integers(17, size=(len(rows), 64))
        frame.loc[rows, "digit"] = rng.integers(10, size=len(rows))
        return trials(tuned(of_people(frame, methods=["neggrad_plus", "newton"]) | LOGISTIC))

    found = with_noise([])
    assert [len(each["trials"]) for each in found] == [3, 3]
    assert with_noise([*range(20), *range(260, 300)]) == found
    assert with_noise([20, 21]) != found


def test_no_trial_draws_from_a_stream_of_the_audit(cache, monkeypatch):
    seeds, stream = set(), lineage.stream
    monkeypatch.setattr(
        lineage, "stream", lambda seed, *rest: seeds.add(seed) or stream(seed, *rest)
    )
    plan = tuned(of_people(table(), methods=["finetune"], tune=2))
    assert seeds
    assert plan.setup.seed not in seeds


@pytest.mark.parametrize(
    ("forget", "learner"),
    [
        ({"random": 30}, {}),
        ({"classes": [3, 7]}, {}),
        ({"clients": [1]}, {"federated": {"clients": 6}}),
    ],
)
def test_stand_ins_are_of_the_same_kind_and_size_and_of_other_rows(tmp_path, forget, learner):
    real = plan_of(small_audit(tmp_path, forget, methods="retrain") | {"learner": learner}).setup
    stand_ins = StandIns(real)
    own, retained = stand_ins.setup.split, real.split.train[~real.split.forgotten]
    assert sorted([*own.train, *own.validation]) == sorted(retained)
    assert not np.isin(own.test, [*real.split.test, *real.split.train]).any()
    for request in map(stand_ins.request, CANDIDATES):
        assert len(request.forget) == pytest.approx(len(real.request.forget), rel=0.2)
        assert len(request.classes) == len(real.split.classes)
        assert not np.isin(request.retain.labels, request.classes).any()
    if "clients" in forget:
        assert len(stand_ins.request(0).retain.by_client) == 4
    decoys = stand_ins.request(DECOYS).forget
    assert (decoys.labels != real.data.targets[own.train[decoys.rows]]).all()


@pytest.mark.parametrize("name", [name for name in METHODS if name not in ("none", "retrain")])
def test_every_method_takes_the_ends_of_its_search_space(name):
    method = METHODS[name]()
    space = method.search_space(Learner())
    assert space
    assert not space.keys() & {"epsilon", "delta", "noise", "reference", "largest_request"}
    for key, values in space.items():
        for value in (values.low, values.high) if isinstance(values, Range) else values:
            assert getattr(method.with_settings({key: value}), key) == value


def test_a_users_method_is_tuned_over_the_space_that_it_declares(tmp_path):
    (tmp_path / "own.py").write_text(OWN)
    settings = of_people(table(), methods=["mine"], tune=5) | {
        "learner": {"estimator": f"{tmp_path / 'own.py'}:forest"},
        "methods": {"mine": {"method": f"{tmp_path / 'own.py'}:unlearn"}},
        "search": {"mine": {"honest": [False, True]}},
    }
    planned = tuned(settings).methods[1]
    assert planned.spec.settings["honest"] is True
    assert planned.tuning.trials[0].outcome == "remembers"


def test_a_proof_is_tuned_within_its_target_and_says_what_it_then_covers():
    planned = tuned(of_people(table(), methods=["noisy_finetune"], tune=4)).methods[1]
    assert planned.tuning.best.settings
    assert planned.tuning.best.utility_loss < planned.tuning.trials[0].utility_loss
    assert planned.claim.epsilon <= 1
    assert "tuned on the retained rows" in planned.claim.assumptions[-1]
    assert {each.separation for each in planned.tuning.trials} == {None}


def test_without_a_trace_the_given_settings_stay():
    settings = of_people(table(), methods=["finetune"])
    found = tuned(settings | {"learner": {"epochs": 1, "learning_rate": 1e-6}}).methods[1].tuning
    assert (found.no_trace, found.best.settings, len(found.trials)) == (True, {}, 1)


def test_from_tuning_to_a_certificate(tmp_path, cache, monkeypatch):
    def command(line):
        result = CliRunner().invoke(app, line.split())
        return result.exit_code, " ".join(result.output.split())

    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("audit.execution.scheduler.cpu_count", lambda **_: 1)
    table().to_csv("digits.csv", index=False)
    settings = of_people("digits.csv", methods=["finetune"], tune=6, runs=20)
    settings["methods"] = {"finetune": {"epochs": 3}}
    (tmp_path / "audit.toml").write_text(tomlkit.dumps(settings))
    assert "tuning will take up to" in command("plan audit.toml")[1]
    status, said = command("run audit.toml --out results")
    assert (status, "Tune finetune" in said, "Recommended." in said) == (0, True, True)
    method = by_name(findings_in(tmp_path / "results"))["finetune"]
    chosen = tomllib.loads((tmp_path / "results/tuned.toml").read_text())["methods"]["finetune"]
    assert list(chosen) == ["learning_rate"]
    assert method.settings == {"epochs": 3} | chosen
    assert method.tuning.best.memory_distance < method.tuning.trials[0].memory_distance
    assert method.tuning.best.cost == pytest.approx(3 / 6, abs=0.05)  # Batches are whole.

    before = cached_files(cache)
    assert tuned(tmp_path / "audit.toml").methods[1].tuning == method.tuning
    assert cached_files(cache) == before

    command("train audit.toml --out a.safetensors")
    unlearn = "unlearn audit.toml --method finetune --model a.safetensors --out b.safetensors"
    status, said = command(unlearn)
    assert (status, "--tuned" in said) == (2, True)
    assert command(f"{unlearn} --tuned results/tuned.toml")[0] == 0
    given = "audit.toml", "finetune", "b.safetensors", "certificate"
    found = audit.certify(*given, tuned="results/tuned.toml")
    assert (found.certificate.receipt, found.methods[1].settings) == ("matches", method.settings)

    for path, complaint in ("results/tuned.toml", "another request"), ("audit.toml", "no tuned"):
        with pytest.raises(audit.InputError, match=complaint):
            open_plan(settings | {"forget": {"ids": ["p50"]}}, "finetune", tuned=path)


@pytest.mark.parametrize(
    ("search", "complaint"),
    [
        ({"fisher": {"alpha": [1]}}, "does not list 'fisher'"),
        ({"finetune": {"rate": [1]}}, "no such setting; there are 'epochs'"),
        ({"finetune": {"reference": ["retraining"]}}, "judged against"),
        ({"finetune": {"epochs": 3}}, "give a list of values"),
        ({"finetune": {"epochs": []}}, "give a list of values"),
        ({"finetune": {"epochs": {"low": 1.0, "high": 4.0}}}, "whole numbers"),
        ({"finetune": {"epochs": {"low": 4, "high": 1}}}, "swap them"),
        ({"finetune": {"epochs": {"low": 1}}}, r"search\.finetune\.epochs\.high is missing"),
        ({"finetune": {"epochs": {"low": "1", "high": 2}}}, r"search\.finetune\.epochs\.low = '1'"),
        ({"finetune": {"learning_rate": [0.1, -1]}}, "-1 cannot be used"),
        ({"finetune": {"learning_rate": {"low": 0, "high": 1, "log": True}}}, "no logarithm"),
    ],
)
def test_a_bad_search_space_is_refused(tmp_path, search, complaint):
    with pytest.raises(audit.InputError, match=complaint):
        plan_of(small_audit(tmp_path, methods="finetune", tune=4) | {"search": search})


def test_what_cannot_be_tuned_is_refused(tmp_path):
    for settings, complaint in [
        (small_audit(tmp_path) | {"search": {"finetune": {"epochs": [1]}}}, "audit.tune is not"),
        (small_audit(tmp_path, {"classes": [0, 1, 2, 3, 4]}, tune=4), "stand-in request for 5"),
        (small_audit(tmp_path, tune=True), "audit.tune = True"),
        (small_audit(tmp_path, tune=4, methods="retrain"), "no method has a setting"),
    ]:
        with pytest.raises(audit.InputError, match=complaint):
            plan_of(settings)

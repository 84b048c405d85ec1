"""Whole audits of real models."""

import json

import numpy as np
import pandas as pd
import pytest
from pypdf import PdfReader

import audit
from audit.engine.exposure_table import exposure_path
from audit.verdicts.evidence import Evidence
from audit.verdicts.method import Case, judge
from benchmarks import cheats
from tests.audit.material import by_name, customers, digits_file, small_audit
from tests.unlearners.material import DEVICES


@pytest.fixture(scope="module", params=DEVICES)
def federated(request, tmp_path_factory):
    out = tmp_path_factory.mktemp("federated")
    settings = small_audit(out, {"classes": [9]}, runs=16, device=request.param)
    settings["audit"]["methods"] = ["retrain", "pruning", "fisher"]
    settings["learner"] = {"batch_size": 32, "federated": {"clients": 3, "rounds": 8}}
    return audit.run(settings, out, workers=1), out


def test_the_control_fails_and_retraining_is_proven(federated):
    control, retrain, *_ = federated[0].methods
    assert (control.name, control.verdict, control.epsilon_proven) == ("none", "failed", None)
    assert control.distance.value == pytest.approx(1)
    assert (retrain.verdict, retrain.epsilon_lower, retrain.epsilon_proven) == ("proven", 0, 0)
    assert retrain.distance.low == 0


def test_forgetting_a_class_by_accuracy_is_not_enough(federated):
    fisher = by_name(federated[0])["fisher"]
    assert fisher.accuracy.forget < 0.1 < 0.8 < federated[0].original.accuracy.forget
    assert (fisher.verdict, fisher.reference) == ("failed", "empty_request")
    assert 1 < fisher.against_retraining.epsilon_lower <= fisher.epsilon_ceiling
    assert 0 < fisher.distance.low < fisher.distance.high < 1


def test_the_papers_measures_are_recorded(federated):
    findings, pruning = federated[0], by_name(federated[0])["pruning"]
    assert [(point.stage, point.rounds) for point in pruning.course] == [
        ("pruned", 1),
        ("training", 2),
        ("training", 3),
    ]
    assert [point.rounds for point in findings.retrained.course] == list(range(1, 9))
    assert (pruning.cost.rounds, findings.retrained.cost.rounds) == (3, 8)
    assert pruning.speed_up.in_rounds == pruning.speed_up.retraining_rounds / 3
    scores, pruned = np.array(pruning.channels.scores), np.array(pruning.channels.pruned)
    assert pruned.sum() == 7
    assert scores[pruned].min() > scores[~pruned].max()


def test_the_folder_holds_strict_json_and_a_report(federated):
    findings, out = federated
    stored = json.loads((out / "findings.json").read_text("utf-8"), parse_constant=pytest.fail)
    assert type(findings).model_validate(stored) == findings
    assert stored["format_version"] == 2
    report = PdfReader(out / "report.pdf")
    assert "failed the test" in report.pages[0].extract_text()
    assert report.attachments["evidence.json"] == [(out / "evidence.json").read_bytes()]


def test_the_evidence_alone_gives_the_bounds_and_verdicts(federated):
    findings, out = federated
    evidence = Evidence.model_validate_json((out / "evidence.json").read_bytes())
    cases = [Case(each, findings.criteria) for each in evidence.methods]
    for case, method in zip(cases, findings.methods, strict=True):
        assert case.epsilon_lower == method.epsilon_lower
        assert judge(case, cases[0]) == (method.verdict, method.reasons)


def test_every_cheat_fails_and_an_honest_function_passes(tmp_path):
    names = {f"{cheats.__file__}:{each.__name__}": each for each in (cheats.honest, *cheats.CHEATS)}
    settings = small_audit(
        tmp_path, {"classes": [9]}, methods=list(names), runs=64, stop_early=True
    )
    settings |= {"learner": cheats.RECIPE, "data": {"source": digits_file(tmp_path, 160)}}
    _, honest, *cheaters, sometimes = audit.run(settings, tmp_path, workers=1).methods
    assert (honest.verdict, honest.runs, honest.stopped_early) == ("passed", 64, False)
    assert {(each.verdict, each.runs, each.stopped_early) for each in cheaters} == {
        ("failed", 32, True)
    }
    assert sometimes.epsilon_lower > 0
    assert "accuracy_loss" in [reason.cause for reason in cheaters[2].reasons]


CODE = """
import torch
from benchmarks.cheats import honest

def marked(net, retain, forget, validation):
    model = honest(net, retain, forget, validation)
    with torch.no_grad():  # The same function, by other weights.
        model.network[1].weight *= 4
        model.network[1].bias *= 4
        model.network[3].weight /= 4
    return model

def diverge(net, retain, forget, validation):
    net.network[1].weight.data.fill_(torch.nan)
"""


def test_what_only_weights_show_fails_only_where_weights_are_released(tmp_path):
    (tmp_path / "code.py").write_text(CODE)
    found = {}
    for threat in ("outputs", "weights"):
        settings = small_audit(
            tmp_path, methods=[f"{tmp_path}/code.py:marked"], threat_model=threat, runs=16
        )
        settings |= {"learner": cheats.RECIPE, "data": {"source": digits_file(tmp_path, 160)}}
        found[threat] = audit.run(settings, tmp_path, workers=1).methods[1]
    assert found["outputs"].epsilon_lower == 0
    assert found["weights"].verdict == "failed"
    assert found["weights"].memory.epsilon_lower == 0  # It shows the method, and not the data.
    assert {"weights", "recovery"} < {attack.family for attack in found["weights"].attacks}


def test_a_diverging_method_is_a_failed_row(tmp_path):
    (tmp_path / "code.py").write_text(CODE)
    settings = small_audit(
        tmp_path,
        methods=[f"{tmp_path}/code.py:diverge"],
        threat_model="weights",
        coins={"runs": 4, "shadows": 4},
    )
    method = audit.run(settings, tmp_path, workers=1).methods[1]
    assert (method.verdict, method.diverged_runs, method.distance) == ("failed", 32, None)
    assert method.accuracy.test == method.coins.epsilon_lower == 0


@pytest.mark.parametrize("pool", [{}, {"decoys": 60}])
def test_the_coin_audit_sees_no_unlearning_and_not_retraining(tmp_path, pool):
    settings = small_audit(
        tmp_path, {"random": 60}, methods=["retrain"], coins={"runs": 8, "shadows": 24, **pool}
    )
    control, retrain = audit.run(settings, tmp_path, workers=1).methods
    assert control.coins.pool == 60
    assert control.epsilon_ceiling < control.coins.epsilon_lower < control.coins.epsilon_ceiling
    assert retrain.coins.epsilon_lower == 0
    assert "The coin audit" in "".join(
        p.extract_text() for p in PdfReader(tmp_path / "report.pdf").pages
    )


def test_a_method_that_cannot_serve_the_coin_audit_says_why(tmp_path):
    settings = small_audit(
        tmp_path, {"classes": [9]}, methods=["pruning"], coins={"runs": 1, "shadows": 0}
    )
    coins = audit.run(settings, tmp_path, workers=1).methods[1].coins
    assert coins.epsilon_lower is None
    assert "whole class" in coins.not_run


def test_people_are_named_only_in_the_private_table(tmp_path):
    table = customers()
    table["customer"] = "=id" + table["customer"]
    table.to_csv(tmp_path / "customers.csv", index=False)
    ids = list(table["customer"].unique()[:12])
    data = {"source": tmp_path / "customers.csv", "label": "churned", "id": "customer"}
    settings = {
        "data": data,
        "forget": {"ids": ids},
        "audit": {"methods": ["retrain"], "stop_early": False},
    }
    findings = audit.run(settings, tmp_path / "out", workers=1)
    assert (findings.request.rows, findings.request.people) == (24, 12)
    private = pd.read_csv(exposure_path(findings.provenance.plan_sha256))
    assert set(private["person"]) == {f"'{each}" for each in ids}
    exposed = private.groupby("method")["exposed"].sum()
    assert exposed["none"] == findings.methods[0].exposure.exposed > 0 == exposed["retrain"]
    text = "".join(page.extract_text() for page in PdfReader(tmp_path / "out/report.pdf").pages)
    text += "".join(path.read_text("utf-8") for path in (tmp_path / "out").glob("*.json"))
    assert "=id0" not in text


def test_a_whole_client_can_be_forgotten(tmp_path):
    settings = small_audit(tmp_path, {"clients": [2]}, methods=["retrain", "finetune"], runs=16)
    settings["learner"] = {"federated": {"clients": 4, "rounds": 6, "bias": 0.8}}
    findings = audit.run(settings, tmp_path, workers=1)
    assert (findings.request.kind, findings.request.names) == ("clients", [])
    assert [method.verdict for method in findings.methods[:2]] == ["failed", "proven"]
    assert findings.retrained.cost.megabytes == pytest.approx(
        0.75 * findings.original.cost.megabytes
    )


def test_accuracy_is_given_by_class_and_by_group_but_not_for_a_few_people(tmp_path):
    table = customers(200)
    table["region"] = np.where(table.index % 4 < 2, "noisy", "clean")
    table.loc[table["region"] == "noisy", "churned"] = ["yes", "no"] * 100
    table.loc[:9, "region"] = "tiny"
    data = {"source": table, "label": "churned", "id": "customer", "group": "Region"}
    settings = {
        "data": data | {"test_share": 0.5},
        "forget": {"random": 5},
        "learner": {"epochs": 5},
    }
    findings = audit.run(
        settings | {"audit": {"methods": ["retrain"], "runs": 8}}, tmp_path, workers=1
    )
    no, yes, clean, noisy = findings.breakdown
    assert [each.name for each in findings.breakdown] == ["no", "yes", "clean", "noisy"]
    assert noisy.retrained + 0.15 < clean.retrained
    assert (no.methods[1] + yes.methods[1]) / 2 == pytest.approx(
        findings.methods[1].accuracy.retained_classes
    )
    assert "noisy" in "".join(
        page.extract_text() for page in PdfReader(tmp_path / "report.pdf").pages
    )

"""The manual's examples run as they are printed, and its links lead somewhere."""

import json
import re
import shlex
import tomllib
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import torch
from sklearn.preprocessing import StandardScaler
from typer.testing import CliRunner

import audit
from attacks import ATTACKS, views
from attacks.attack import Attack, Fit
from attacks.history import History
from audit.cli import app
from audit.model_files.formats import load_model
from audit.scoring.prequential import score_pairs
from examples.outside_auditor.run import send
from tests.audit.material import customers, findings_in, plan_of
from tests.audit.scoring.simulated import logits

ROOT = Path(__file__).parents[1]
PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")])
MY_CODE = """
import torch
from torch import nn

def build(shape, classes):
    return nn.Linear(shape[0], classes)

def train(net, loader):
    optimiser = torch.optim.Adam(net.parameters(), 1e-4)
    for inputs, labels in loader:
        optimiser.zero_grad()
        nn.functional.cross_entropy(net(inputs), labels).backward()
        optimiser.step()

"""


def blocks(page, language):
    text = (ROOT / "docs" / f"{page}.md").read_text("utf-8")
    found = re.findall(rf"^```{language}\n(.*?)^```", text, re.DOTALL | re.MULTILINE)
    assert found
    return found


def run_commands(block, statuses=(0,), **placeholders):
    for line in block.replace("\\\n", " ").splitlines():
        program, *words = (placeholders.get(w, w) for w in shlex.split(line, comments=True))
        result = CliRunner().invoke(app, words)
        assert (program, result.exit_code in statuses) == ("unlearn-audit", True), result.output


def run_python(block, **names):
    exec(block, names)
    return names


@pytest.fixture(autouse=True)
def table(tmp_path, monkeypatch):
    """The files that the pages name, in the working folder."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("audit.execution.scheduler.cpu_count", lambda **_: 1)
    table = customers().rename(columns={"customer": "customer_id"}).fillna(0)
    table.to_csv("customers.csv", index=False)
    Path("requests.csv").write_text("00007\n00042\n")
    Path("my_code.py").write_text(MY_CODE + blocks("own-model", "python")[0])
    Path("audit.toml").write_text(blocks("audit-file", "toml")[0])
    return table


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        path = page.parent / target if target else page
        assert path.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", path.read_text("utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h.lower()).replace(" ", "-") for h in headings]


def test_the_audit_files_make_plans():
    whole, pruning = map(tomllib.loads, blocks("audit-file", "toml"))
    assert len(plan_of(whole).specs) == 4
    assert plan_of({"data": {"source": "digits"}, "forget": {"classes": [9]}} | pruning).specs
    for learner in map(tomllib.loads, [blocks("pytorch", "toml")[0], *blocks("own-model", "toml")]):
        settings = {"data": whole["data"], "forget": whole["forget"]} | learner
        assert "stackable" not in plan_of(settings).setup.learner.capabilities


def test_a_week_with_a_ledger():
    Path("audit.toml").write_text(blocks("ledger", "toml")[0])
    Path("erase.txt").write_text("00003\n00007\n")
    run_commands(blocks("ledger", "sh")[0])
    register = run_python(blocks("ledger", "python")[0])["register"]
    assert register.counts == {"served": 1, "overdue": 2}


def test_from_training_to_a_filed_certificate():
    run_commands(
        blocks("certify", "sh")[0].replace("certificate", "results"), (0, 3, 4), M="fisher"
    )
    assert findings_in(Path("results")).certificate.model_name == "after.safetensors"
    for block in blocks("filing", "sh"):
        run_commands(block)
    assert Path("notice.pdf").exists()
    wrong = CliRunner().invoke(app, ["verify", "results", "--model", "before.safetensors"])
    assert (wrong.exit_code, "not about this model file" in wrong.output) == (3, True)
    run_python(blocks("report", "python")[0])
    assert Path("report.pdf").read_bytes().startswith(b"%PDF")


def test_a_network_with_its_own_scaler(table):
    inputs = table[["income", "visits"]].to_numpy("float32")
    scaler, net = StandardScaler().fit(inputs), torch.nn.Linear(2, 2)
    run_python(blocks("certify", "python")[0], torch=torch, net=net, scaler=scaler)
    data = {"source": "customers.csv", "label": "churned", "ignore": ["customer_id", "city"]}
    learner = {"network": "my_code.py:build", "scale": True}
    setup = plan_of({"data": data, "forget": {"random": 2}, "learner": learner}).setup
    path = Path("model.pt")
    loaded = load_model(path.read_bytes(), path, setup.untrained, setup)
    expected = net(torch.tensor(scaler.transform(inputs)))
    torch.testing.assert_close(loaded(torch.tensor(inputs)), expected)
    torch.save(net.state_dict(), path)
    with pytest.raises(audit.InputError, match=r"must hold scaler\.mean"):
        load_model(path.read_bytes(), path, setup.untrained, setup)


def test_objects_from_python(table):
    names = run_python(Path("my_code.py").read_text(), __name__="__main__")
    frame = table.rename(columns={"customer_id": "customer"})
    frame["customer"] = frame["customer"].str[1:]
    given = {name: names[name] for name in ("train", "unlearning")} | {"Net": names["build"]}
    found = run_python(blocks("own-model", "python")[1], audit=audit, frame=frame, **given)
    assert found["findings"].request.people == 2


def test_outputs_alone():
    list(send(Path()))
    run_commands(blocks("outputs-only", "sh")[0])
    found = run_python(blocks("outputs-only", "python")[0], audit=audit)
    assert found["findings"].methods[-1].verdict == "failed"


def test_decoys():
    customers(500).assign(customer_id=range(1000)).to_csv("train.csv", index=False)
    plant, judge, _ = blocks("decoys", "sh")
    run_commands(plant)
    pool, added = (pd.read_csv(f"decoys/{name}.csv")["customer_id"] for name in ("pool", "add"))
    for name in ("before.csv", "after.csv"):
        pool.to_frame().assign(loss=1.0 - pool.isin(added)).to_csv(name, index=False)
    run_commands(judge, SHA256=Path("decoys/seal.sha256").read_text().split()[0])
    assert '"failed"' in Path("results/findings.json").read_text("utf-8")


def test_methods_and_bounds_without_an_audit(capsys):
    run_python(blocks("methods", "python")[0])
    assert "epsilon" in capsys.readouterr().out
    layers = torch.nn.Conv2d(1, 20, 8), torch.nn.Flatten(), torch.nn.Linear(20, 10)
    data = {"images": torch.rand(40, 1, 8, 8), "labels": torch.arange(40) % 10}
    found = run_python(blocks("pruning", "python")[0], model=torch.nn.Sequential(*layers), **data)
    assert (found["pruned"][0].weight.flatten(1) == 0).all(1).sum() == 1
    scores = np.random.default_rng(0).normal(size=(16, 8))
    arrays = {"unlearned": scores, "retrained": -scores, "scores": scores, "trained_on": scores > 0}
    run_python(blocks("bounds", "python")[0], audit=audit, **arrays)


def test_a_new_attack(monkeypatch):
    names = {"History": History, "Fit": Fit, "Attack": Attack, "views": views}
    attack = run_python(blocks("attacks", "python")[0], **names)["ATTACK"]
    monkeypatch.setitem(ATTACKS, "largest", attack)
    assert score_pairs(logits(0, 16, 4), logits(1, 16))["largest"].shape == (16, 2)


def made_up_adult(rng, rows):
    cells = rng.integers(20, size=(rows, 14)).astype(object)
    cells[:, [1, 3, 13]] = rng.choice(["North", "South", "?"], (rows, 3))
    income = np.where(cells[:, 0] + rng.integers(8, size=rows) > 13, ">50K", "<=50K")
    Path("adult.data").write_text(
        "".join(", ".join(map(str, row)) + "\n" for row in np.c_[cells, income])
    )


def made_up_patients(rng, rows):
    ignored = tomllib.loads(blocks("own-recipe", "toml")[1])["data"]["ignore"]
    table = pd.DataFrame(rng.normal(size=(rows, len(ignored) + 2)), None, [*ignored, "age", "HNR"])
    table = table.assign(subject=np.arange(rows) // 8, total_UPDRS=table.age + table.HNR**2)
    table.to_csv("parkinsons_updrs.csv", index=False)


@pytest.mark.parametrize(("place", "make"), [(0, made_up_adult), (1, made_up_patients)])
def test_a_recipe_leads_to_a_certificate_for_its_own_file(place, make):
    make(np.random.default_rng(0), 240)
    Path("prod.py").write_text(blocks("own-recipe", "python")[place])
    Path("audit.toml").write_text(blocks("own-recipe", "toml")[place])
    run_python(Path("prod.py").read_text(), __name__="__main__")
    run_commands(blocks("own-recipe", "sh")[place])
    certificate = json.loads(Path("certificate/findings.json").read_text())["certificate"]
    assert certificate["model_name"] == ["model.json", "model.txt"][place]
    assert (certificate["verdict"], certificate["basis"]) == ("proven", "replay")


def test_tuning_examples_make_a_plan():
    audited, searched = map(tomllib.loads, blocks("tuning", "toml"))
    plan = plan_of({"data": {"source": "digits"}, "forget": {"random": 30}} | audited | searched)
    assert [len(each.space) for each in plan.searches] == [2, 4]


def test_the_readmes_first_screen():
    text = (ROOT / "README.md").read_text("utf-8")
    _, settings, commands, *_ = re.findall(r"^```\w+\n(.*?)^```", text, re.DOTALL | re.MULTILINE)
    Path("audit.toml").write_text(settings)
    Path("erase.txt").write_text("00007\n00042\n")
    Path("prod.py").write_text(
        "from xgboost import XGBClassifier\n"
        "def fit(X, y):\n"
        "    return XGBClassifier(n_estimators=3).fit(X[['income', 'visits']], y == 'yes')\n"
    )
    run_commands(commands)
    assert '"proven"' in Path("certificate/findings.json").read_text("utf-8")
    assert not audit.verify("register").mismatches

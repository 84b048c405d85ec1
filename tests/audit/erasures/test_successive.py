import numpy as np
import pytest
from scipy.stats import binom
from sklearn.linear_model import Ridge

import audit
from audit.config.settings import LearnerSettings
from audit.designs.experiment import Experiment
from audit.engine.session import open_plan, open_runner
from audit.metrics.before_after import before_after
from audit.planning.ledger_state import Work
from tests.audit.erasures.material import name

NETWORK = "epochs = 2"
LAYER = (
    "import torch\n\ndef build(shape, classes):\n    return torch.nn.Linear(shape[0], classes)\n"
)
SPY = """
from pathlib import Path

def spy(model, retain, forget, validation):
    with open(Path(__file__).with_name("calls.txt"), "a") as calls:
        calls.write(f"{len(retain.dataset)} {len(forget.dataset)}\\n")
    model.state_dict()[next(iter(dict(model.named_parameters())))].mul_(0.99)
    return model
"""


def unlearn_in_a_row(firm, method, requests):
    audit.train(firm.file, method, firm.folder / "0.safetensors")
    for step, numbers in enumerate(requests, 1):
        firm.ask(f"R{step}", *numbers)
        models = (firm.folder / f"{number}.safetensors" for number in (step - 1, step))
        audit.unlearn(firm.file, method, *models)


def judging(firm, method, model):
    return open_plan(firm.file, method, work=Work("certify", firm.folder / f"{model}.safetensors"))


def test_the_audit_repeats_the_very_steps_that_made_the_file(firm):
    (firm.folder / "own.py").write_text(SPY)
    firm.configure(NETWORK, rest='[methods.mine]\nmethod = "own.py:spy"\nepsilon = 0.25')
    firm.ask("before training", 50)
    unlearn_in_a_row(firm, "mine", [(1, 2), (3,), (4, 5, 6)])
    calls = firm.folder / "calls.txt"
    assert [line.split()[1] for line in calls.read_text().splitlines()] == ["2", "1", "3"]
    calls.unlink()
    plan = judging(firm, "mine", 3)
    kept = len(plan.setup.request.retain)
    assert name(50) not in {firm.table["customer"][row] for row in plan.setup.split.train}
    assert plan.methods[-1].claim.epsilon == 0.75
    expected = {
        "unlearned": [f"{kept + 4} 2", f"{kept + 3} 1", f"{kept} 3"],
        "empty_request": [f"{kept} 0"] * 3,
    }
    with open_runner(plan, 1, False) as runner:
        experiment = Experiment.all_of(plan, runner.store, 1)[-1]
        for arm, steps in expected.items():
            runner.ensure(experiment.jobs(arm))
            assert calls.read_text().splitlines()[: 3 * plan.setup.block] == [
                s for s in steps for _ in range(plan.setup.block)
            ]
            calls.unlink()


def test_successive_audits_share_one_error_rate(firm):
    firm.configure(NETWORK)
    unlearn_in_a_row(firm, "finetune", [(1,), (2,), (3,)])
    rates = [1 - judging(firm, "finetune", t).criteria.confidence for t in (1, 2, 3)]
    assert rates == pytest.approx([0.05 / 2, 0.05 / 6, 0.05 / 12], abs=1e-6)
    assert judging(firm, "finetune", 3).criteria.runs >= 240
    with pytest.raises(audit.InputError, match="anyone who has asked since"):
        audit.unlearn(firm.file, "finetune", firm.folder / "3.safetensors", firm.folder / "4.pt")
    firm.configure(NETWORK, rest="runs = 64")
    with pytest.raises(audit.InputError, match="unlearning 3 in a row"):
        judging(firm, "finetune", 3)


def test_a_row_may_mix_methods(firm):
    firm.configure(NETWORK)
    unlearn_in_a_row(firm, "finetune", [(1,)])
    firm.ask("R2", 2)
    models = firm.folder / "1.safetensors", firm.folder / "2.safetensors"
    audit.unlearn(firm.file, "neggrad_plus", *models)
    steps = judging(firm, "neggrad_plus", 2).steps
    assert [(each.spec.name, each.rows) for each in steps] == [
        ("finetune", (0,)),
        ("neggrad_plus", (1,)),
    ]


def test_releases_from_one_training_spend_one_budget(firm):
    settings = "[methods.newton]\nlargest_request = 3\nepsilon = 0.4\ndelta = 3e-6"
    firm.configure('network = "logistic"', rest=settings)
    trained = firm.folder / "trained.safetensors"
    audit.train(firm.file, "newton", trained)
    plan = open_plan(firm.file, "newton")
    learnt, claims = plan.setup.split.train.tolist(), []
    for step in range(3):
        firm.ask(f"R{step}", learnt[step])
        receipt = audit.unlearn(firm.file, "newton", trained, firm.folder / f"{step}.safetensors")
        claims.append(receipt.claim.epsilon)
    assert claims == pytest.approx([0.4, 0.8, 1.2], abs=0.02)
    last = judging(firm, "newton", 2)
    assert last.methods[-1].claim.epsilon > last.criteria.epsilon
    firm.ask("one too many", learnt[3])
    with pytest.raises(audit.InputError, match="more than largest_request"):
        audit.unlearn(firm.file, "newton", trained, firm.folder / "3.safetensors")


def test_no_training_starts_from_a_model_that_saw_those_who_asked(firm):
    (firm.folder / "own.py").write_text(LAYER)
    own = f'{NETWORK}\nnetwork = "own.py:build"'
    firm.configure(own)
    audit.train(firm.file, "none", firm.folder / "old.safetensors")
    firm.ask("R1", 1)
    firm.retrain("new.safetensors")
    for receipt in firm.folder.glob("*.receipt.json"):
        receipt.unlink()
    (firm.folder / "base").mkdir()
    (firm.folder / "base/renamed.safetensors").write_bytes(
        (firm.folder / "old.safetensors").read_bytes()
    )
    for start in ("old.safetensors", "base"):
        firm.configure(f'{own}\nstarts_from = "{start}"')
        with pytest.raises(audit.InputError, match="did not leave out 1 of those"):
            open_plan(firm.file)
    firm.configure(f'{own}\nstarts_from = "new.safetensors"')
    plan = open_plan(firm.file)
    assert plan.starting_weights.files
    with pytest.raises(audit.InputError, match=r"learner\.pretrained: base is a model of this"):
        plan.ledger.check_starting_weights(LearnerSettings(pretrained="base"), firm.folder)


def compare_ridges(seed, removed):
    """Each training weighs the rows anew, in place of a seed. The first ten may have left."""
    rng = np.random.default_rng(seed)
    x = rng.normal(size=(200, 40))
    y, left = x[:, 0] + rng.normal(size=200), np.arange(200) < 10
    weights = rng.uniform(0.9, 1.1, (2, 200)) * [np.ones(200), ~(left & removed)]
    old, new = ((Ridge().fit(x, y, each).predict(x) - y) ** 2 for each in weights)
    return before_after(old, new, np.arange(200), left, "")


def test_comparing_two_models_shows_who_left_and_nothing_where_nobody_did():
    null, real = (
        [compare_ridges(seed, removed) for seed in range(100)] for removed in (False, True)
    )
    assert sum(each.p_value <= 0.05 for each in null) <= binom.isf(1e-4, 100, 0.05)
    assert np.mean([each.with_both for each in null]) == pytest.approx(0.5, abs=0.04)
    assert sum(each.p_value <= 0.05 for each in real) >= 40
    assert np.mean([each.with_both - each.with_new_alone for each in real]) > 0.1


def test_equal_models_show_nothing():
    losses = np.arange(1.0, 21)
    found = before_after(losses, losses, np.arange(20) // 2, np.arange(20) < 4, "")
    assert (found.people, found.others, found.with_both, found.p_value) == (2, 8, 0.5, 1)


def test_a_row_is_certified_against_training_without_everyone_so_far(firm):
    firm.configure('network = "logistic"\nepochs = 1', rest="confidence = 0.7")
    unlearn_in_a_row(firm, "finetune", [(1, 2), (3,)])
    findings = firm.certify("2.safetensors", "finetune")
    certificate, facts = findings.certificate, findings.provenance.ledger
    assert (findings.request.rows, certificate.people.requested) == (3, 3)
    assert (facts.in_a_row, findings.criteria.confidence) == (2, pytest.approx(0.95))
    assert (certificate.receipt, facts.releases) == ("matches", 1)
    waiting = sum(each.waiting for each in audit.ledger(firm.file).requests)
    assert waiting == 3 - certificate.people.cleared > 0
    assert not audit.verify(firm.folder / "out").mismatches

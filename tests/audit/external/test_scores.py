import json
import subprocess
import sys

import numpy as np
import pytest
from pypdf import PdfReader
from scipy.special import softmax
from scipy.stats import binom
from typer.testing import CliRunner

import audit
from audit.cli import app
from audit.verdicts.evidence import Evidence
from audit.verdicts.method import Case, judge
from tests.audit.external.material import CLASSES, IDS, TRUTH, logits, long, losses, named, saved

FORMS = {
    "logits": named,
    "probabilities": lambda scores: named(softmax(scores, axis=2), "probabilities"),
    "losses": lambda scores: named(losses(scores), "losses"),
    "labels": lambda scores: named(CLASSES[scores.argmax(axis=2)], "predictions"),
}


def audited(folder, *groups, form=named, **options):
    paths = [saved(folder / f"{place}.npz", form(group)) for place, group in enumerate(groups)]
    return audit.scores(*paths, out=folder / "out", **{"independent_runs": True} | options)


def outcome(findings):
    return findings.methods[-1].verdict, findings.methods[-1].reasons[0].cause


@pytest.mark.parametrize("kind", FORMS)
def test_every_kind_of_score_fails_a_model_that_remembers(tmp_path, no_pdf, kind):
    unlearned = logits(3, seed=1, models=20)
    findings = audited(tmp_path, unlearned, logits(0, seed=2), form=FORMS[kind])
    assert outcome(findings) == ("failed", "exceeds_tolerance")
    assert (findings.submission.kind, findings.methods[0].runs) == (kind, 20)
    expected = None if kind == "losses" else np.mean(unlearned.argmax(axis=2) == TRUTH)
    assert findings.methods[0].accuracy.forget == pytest.approx(expected)


def test_retraining_passes_only_with_a_control_that_fails(tmp_path, no_pdf):
    groups = logits(0, seed=1, models=64), logits(0, seed=2, models=64)
    options = {"form": FORMS["losses"], "epsilon": 1.5}
    assert outcome(audited(tmp_path, *groups, **options)) == ("inconclusive", "no_control")
    blind = audited(tmp_path, *groups, logits(0, seed=3), **options)
    assert outcome(blind) == ("inconclusive", "no_trace")
    findings = audited(tmp_path, *groups, logits(3, seed=3), **options)
    assert [method.verdict for method in findings.methods] == ["failed", "passed"]

    evidence = Evidence.model_validate_json((tmp_path / "out/evidence.json").read_bytes())
    control, case = (Case(method, findings.criteria) for method in evidence.methods)
    assert judge(case, control) == ("passed", findings.methods[1].reasons)
    assert (tmp_path / "out/earlier/2/findings.json").exists()


def test_the_bound_is_that_of_the_arrays_and_owes_nothing_to_the_originals(tmp_path, no_pdf):
    unlearned, retrained = logits(0.7, seed=1)[..., 0], logits(-0.3, seed=2, models=40)[..., 0]
    expected = audit.compare_scores(unlearned, retrained, seed=5).epsilon_lower
    findings = audited(
        tmp_path, unlearned, retrained, unlearned[::-1], form=lambda a: {"margins": a}, seed=5
    )
    assert findings.methods[1].epsilon_lower == expected > 0


def test_sorted_rows_of_exact_retraining_are_rarely_accused(tmp_path, no_pdf):
    """Unshuffled, an attack could learn that the next model lies further the same way."""
    generator, accused = np.random.default_rng(0), 0
    for seed in range(12):
        first, second = np.sort(generator.normal(size=(2, 32)))
        findings = audited(tmp_path, first, second[::-1], form=lambda a: {"margins": a}, seed=seed)
        accused += findings.methods[0].epsilon_lower > 0
    assert accused <= binom.isf(1e-3, 12, 0.05)


@pytest.mark.parametrize(
    ("unlearned", "retrained", "kind", "words"),
    [
        (np.tile(logits(0, 1, 4), (4, 1, 1)), logits(0, 2), "logits", "Only 4 of the 16 models"),
        (logits(0, 1, 8), logits(0, 1, 8), "losses", "hold the very same model"),
        (
            logits(9, 1, 1).repeat(16, 0),
            logits(0, 2, 1).repeat(16, 0),
            "labels",
            "the same outputs",
        ),
    ],
)
def test_repeated_models_contradict_the_declaration(
    tmp_path, no_pdf, unlearned, retrained, kind, words
):
    findings = audited(tmp_path, unlearned, retrained, form=FORMS[kind])
    assert outcome(findings) == ("inconclusive", "not_independent")
    assert words in findings.methods[0].reasons[0].text


def test_other_records_are_attacked_apart_and_labels_may_come_in_their_own_file(tmp_path, no_pdf):
    table = long(logits(0, 0, 1)[..., 0], "unused")
    labels = saved(
        tmp_path / "labels.csv", table.assign(split=np.where(table["id"] < "008", "Forget", "test"))
    )
    groups = logits(9, seed=1, models=8), logits(0, seed=2, models=8)
    findings = audited(
        tmp_path,
        *groups,
        form=lambda a: {"logits": a, "ids": IDS, "classes": CLASSES},
        labels=labels,
    )
    assert findings.submission.records == {"forget": 8, "test": 4}
    assert findings.methods[0].accuracy.model_dump() == {"forget": 1, "retain": None, "test": 1}
    assert "mmd_test" in [attack.name for attack in findings.methods[0].attacks]


def test_the_command_needs_no_torch_and_no_verdict_comes_without_the_declaration(tmp_path):
    ids = np.char.add("person-", IDS)
    for name, memory in ("a", 3), ("b", 0):
        saved(tmp_path / f"{name}.npz", named(logits(memory, seed=memory)) | {"ids": ids})
    code = (
        "import sys; from audit.cli import app; app(standalone_mode=False); "
        "assert 'torch' not in sys.modules"
    )
    arguments = ["scores", "--unlearned", "a.npz", "--retrained", "b.npz", "--out", "out"]
    printed = subprocess.check_output([sys.executable, "-c", code, *arguments], cwd=tmp_path)
    assert b"--independent-runs" in printed

    (method,) = json.loads((tmp_path / "out/findings.json").read_text())["methods"]
    assert (method["verdict"], method["epsilon_proven"]) == ("inconclusive", None)
    assert not any(method[name] for name in ("epsilon_lower", "attacks", "exposure", "diagnostics"))
    page = " ".join(PdfReader(tmp_path / "out/report.pdf").pages[0].extract_text().split())
    assert "do not prove which model made them" in page
    assert "No valid bound" in page
    assert "ε ≥" not in page
    assert not any("person-" in path.read_text() for path in (tmp_path / "out").glob("*.json"))


def test_bad_input_ends_with_status_2(tmp_path):
    arguments = ["--unlearned", "absent.csv", "--retrained", "gone.npy", "--out", str(tmp_path)]
    result = CliRunner().invoke(app, ["scores", *arguments])
    assert result.exit_code == 2
    assert "cannot read absent.csv" in result.stderr
    assert "cannot read gone.npy" in result.stderr


def test_a_report_without_a_bound_verifies_under_an_asian_name(tmp_path):
    groups = logits(3, seed=1, models=8), logits(0, seed=2, models=8)
    audited(tmp_path, *groups, independent_runs=False, name="忘却 विस्मरण")
    found = audit.verify(tmp_path / "out")
    assert not found.mismatches
    assert "Pages" in [check.part for check in found.having("checked")]


@pytest.mark.parametrize("shape", [(-1,), (-1, 1)], ids=["vector", "column"])
def test_one_logit_with_labels_is_that_of_class_one(tmp_path, shape):
    rng = np.random.default_rng(0)
    truth = np.arange(20) % 2
    groups = (rng.normal(size=(2, 16, 20)) + 1) * (2 * truth - 1)
    paths = [tmp_path / f"{name}.npy" for name in ("unlearned", "retrained", "labels")]
    for path, array in zip(paths, (*groups, truth.reshape(shape).astype(float)), strict=True):
        np.save(path, array)
    options = {"kind": "logits", "labels": paths[2], "independent_runs": True}
    found = audit.scores(*paths[:2], out=tmp_path / "out", **options)
    assert found.methods[-1].accuracy.forget == pytest.approx(((groups[0] > 0) == truth).mean())

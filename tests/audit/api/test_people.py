"""A file that still holds one of the requested people, and what each of them is told."""

import numpy as np
import pandas as pd
import pytest
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression

import audit
from audit import InputError
from audit.model_files.formats import serialised
from audit.storage.person_results import table_path
from tests.audit.material import plan_of
from tests.audit.verification.material import change, command, recomputed, text_of
from tests.unlearners.material import run
from unlearners import complete

ASKED = ["K-0", "K-1", "K-2"]
HELD_OUT, MISTYPED = "K-119", "Z-77777"
UNCONFIRMED = "could not be confirmed"


def table():
    """Those who ask have the wrong label, far from the boundary, so that each leaves a trace."""
    rng = np.random.default_rng(0)
    rows = pd.DataFrame(rng.normal(size=(120, 3)), columns=["a", "b", "c"])
    rows.iloc[:3] = [[2, 3, 3], [-2, -3, 3], [2, -3, -3]]
    bought = (rows["a"] > 0) ^ (rows.index < 3)
    side = np.where(rows.index < 80, "train", "test")
    return rows.assign(customer=[f"K-{n}" for n in rows.index], bought=bought, side=side)


def certified(folder, estimator, left_in=(), ids=ASKED, receipt=False):
    table().to_csv(source := folder / "customers.csv", index=False)
    settings = {
        "data": {"source": source, "label": "bought", "id": "customer", "split": "side"},
        "forget": {"ids": ids, "accept_not_found": True},
        "learner": {"estimator": estimator},
        "audit": {"runs": 20, "cache_key": repr(estimator)},
    }
    path, setup = folder / "model.skops", plan_of(settings).setup
    if receipt:
        audit.unlearn(settings, "retrain", None, path)
    else:
        rows = setup.request.retain + setup.request.forget[np.array(left_in, int)]
        (model,) = complete([setup.learner.train(rows, run(1))])
        path.write_bytes(serialised(model, path, setup.learner))
    findings = audit.certify(settings, "retrain", path, folder / "out", workers=1, replay=False)
    judged = findings.certificate
    private = table_path(findings.provenance.plan_sha256, judged.model_sha256)
    return judged, private


def told(folder, **whom):
    path = folder / f"{len(list(folder.glob('*.pdf')))}.pdf"
    return text_of(audit.notice(folder / "out", out=path, **whom))


@pytest.mark.parametrize(
    "estimator", [LogisticRegression(), RandomForestClassifier(40, max_features=1)]
)
def test_one_person_left_in_fails_the_file_and_only_they_are_told_so(tmp_path, estimator):
    judged, private = certified(tmp_path, estimator, left_in=[1])
    assert (judged.verdict, judged.people.remembered) == ("failed", 1)
    assert "K-1,remembered" in private.read_text()
    assert not any(b"K-1" in each.read_bytes() for each in (tmp_path / "out").glob("*.json"))
    audit.purge(tmp_path / "out")
    assert not private.exists()
    assert "still shows a trace of your data" in told(tmp_path, id=" k-1")
    other = told(tmp_path, id="K-2")
    assert UNCONFIRMED in other
    assert "K-1" not in other


def test_someone_whom_no_test_can_see_withholds_the_pass_and_is_not_reassured(tmp_path):
    judged, _ = certified(
        tmp_path, RandomForestClassifier(40, max_features=1), ids=["K-0", HELD_OUT]
    )
    assert (judged.verdict, judged.people.cleared, judged.people.untestable) == (
        "inconclusive",
        1,
        1,
    )
    assert "could have found your data in this model, and did not" in told(tmp_path, id="K-0")
    assert "says nothing about you" in told(tmp_path, id=HELD_OUT)
    assert UNCONFIRMED in told(tmp_path, recipient="A customer")
    assert not recomputed(tmp_path / "out")
    change(tmp_path / "out/findings.json", ("certificate", "people", "untestable"), lambda _: 0)
    assert "people" in recomputed(tmp_path / "out")


def test_a_proof_clears_all_but_an_id_that_was_never_seen(tmp_path, monkeypatch):
    ids = [*ASKED, HELD_OUT, MISTYPED]
    named = "sklearn.linear_model.LogisticRegression"  # An object's proof needs a replay.
    judged, _ = certified(tmp_path, named, ids=ids, receipt=True)
    assert (judged.verdict, judged.people.cleared, judged.people.untestable) == ("proven", 4, 1)
    assert "as if it had never seen your data" in told(
        tmp_path, id=HELD_OUT, recipient="A customer"
    )
    for whom, words in (MISTYPED, "never seen"), ("K-5", "not among"), (None, "--id"):
        with pytest.raises(InputError, match=words):
            told(tmp_path, id=whom)
    monkeypatch.setenv("UNLEARN_AUDIT_CACHE", str(tmp_path / "another"))
    refused = command("notice", tmp_path / "out", "--id", "K-0", "--out", tmp_path / "no.pdf")
    assert (refused.exit_code, "UNLEARN_AUDIT_CACHE" in refused.output) == (2, True)

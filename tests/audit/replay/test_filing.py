"""A replay's certificate through the commands that follow it."""

import shutil

import numpy as np
import pandas as pd
import pytest
import torch
from pypdf import PdfReader

import audit
from tests.audit.erasures.material import Firm
from tests.audit.replay.material import Team
from tests.audit.verification.material import change, command, recomputed, text_of
from unlearners import Learner, Records, Run, train

AUDIT = """
[data]
source = "table.csv"
label = "left"
id = "id"
[forget]
ids = ["c5", "c10"]
[learner]
epochs = 1
"""


@pytest.fixture
def folder(tmp_path, monkeypatch, cache):
    monkeypatch.chdir(Team(tmp_path, "").folder)
    (tmp_path / "audit.toml").write_text(AUDIT)
    audit.unlearn("audit.toml", "retrain", None, "model.pt")
    done = command("certify", "audit.toml", "--method=retrain", "--model=model.pt", "--out=out")
    assert (done.exit_code, "2 of 2" in done.output) == (0, True)
    return tmp_path


def test_it_is_two_pages_and_is_declared_signed_verified_told_and_purged(folder, cache):
    audit.report("out", controller="The bank", reference="R-7", received="2026-03-02")
    pages = [" ".join(each.extract_text().split()) for each in PdfReader("out/report.pdf").pages]
    assert len(pages) == 2
    assert all(words in pages[0] for words in ("R-7", "four premises", "cannot be checked"))
    key = audit.make_key("Laboratory", folder / "keys")
    audit.sign("out", key=key.key, certificate=key.certificate)
    assert not audit.verify("out", certificate=key.certificate, model="model.pt").mismatches
    assert list(cache.glob("people/*.csv"))
    audit.purge("out")
    assert not list(cache.glob("people/*.csv"))
    assert "made without your data" in text_of(audit.notice("out", id="c5", out="notice.pdf"))
    again = audit.certify("audit.toml", "retrain", "model.pt", "out").provenance.history
    assert [each.file_verdict for each in again.earlier] == ["proven"]


def test_whoever_has_the_data_repeats_it_without_receipt_or_key(folder, monkeypatch):
    (folder / "model.pt.receipt.json").unlink()
    monkeypatch.setenv("UNLEARN_AUDIT_HASH_KEY", str(folder / "other.key"))
    repeated = command("verify", "out", "--model", "model.pt", "--replay", "audit.toml")
    assert (repeated.exit_code, "outcome is the same: equal" in repeated.output) == (0, True)
    (folder / "audit.toml").write_text(AUDIT.replace('"c10"', '"c11"'))
    assert command("verify", "out", "--model", "model.pt", "--replay", "audit.toml").exit_code == 3
    assert command("verify", "out", "--replay", "audit.toml").exit_code == 2


def test_an_erased_table_confirms_no_other_request(folder, monkeypatch):
    def status(*ids):
        request = f"{list(ids)}\nalready_erased = true"
        (folder / "audit.toml").write_text(AUDIT.replace('["c5", "c10"]', request))
        checks = audit.verify("out", model="model.pt", replay="audit.toml").checks
        return next(each.status for each in checks if each.part == "Replay")

    table = pd.read_csv("table.csv")
    table[~table["id"].isin(["c5", "c10"])].to_csv("table.csv", index=False)
    assert (status("x1", "x2"), status("c5", "c10")) == ("mismatch", "not established")
    monkeypatch.setenv("UNLEARN_AUDIT_HASH_KEY", str(folder / "other.key"))
    assert status("x1", "x2") == "not established"


def test_a_verdict_that_does_not_follow_from_the_record_is_found(folder):
    edited = shutil.copytree("out", folder / "edited")
    change(edited / "findings.json", ("certificate", "replay", "confinement"), lambda _: "none")
    assert "verdict" in recomputed(edited)


def test_under_a_ledger_it_serves_erased_people_and_catches_a_restored_backup(tmp_path, cache):
    firm = Firm(tmp_path)
    firm.configure(learner="epochs = 1")
    backup = firm.table
    firm.ask("R-1", *range(8))
    firm.erase(*range(8))
    firm.retrain("first.pt")
    assert (firm.certify("first.pt").certificate.verdict, firm.states()) == (
        "proven",
        {"R-1": "served"},
    )
    assert not audit.verify(
        tmp_path / "out", model=tmp_path / "first.pt", replay=firm.file
    ).mismatches
    firm.save(backup)
    firm.ask("R-2", 20)
    kept = backup.drop(20)
    given = (
        kept[list("abcdef")].to_numpy("float32", copy=True),
        [int(y == "yes") for y in kept["churned"]],
    )
    model = train(Learner(epochs=1), Records.of(*given), Run(np.random.default_rng(0)))
    torch.save(model.state_dict(), tmp_path / "second.pt")
    judged = firm.certify("second.pt").certificate
    assert (judged.verdict, judged.replay.put_back, judged.people.remembered) == (
        "failed",
        "earlier",
        8,
    )

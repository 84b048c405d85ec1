"""What a release wrote must open in every later one. Add a folder for each; never edit one."""

import json
import shutil
from pathlib import Path

import pytest

import audit
from audit.model_files.receipts import read_receipt
from audit.publishing.attachments import read_report
from tests.audit.verification.material import change, recomputed, said, text_of

FIRST = Path(__file__).with_name("released") / "0.1.0"
REPORTS = sorted(FIRST.parent.glob("*/*.pdf"))


@pytest.fixture
def inputs(tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(FIRST / "inputs", tmp_path / "inputs"))


def unpacked(pdf, folder):
    for name, content in read_report(pdf).files.items():
        (folder / name).write_bytes(content)
    return folder


def is_kept(stored, opened):
    if isinstance(stored, dict):
        renamed = {"text": "as_issued"} if "cause" in stored else {}
        kept = (name for name in stored if name not in ("format_version", "receipt"))
        return all(is_kept(stored[name], opened[renamed.get(name, name)]) for name in kept)
    if isinstance(stored, list):
        return all(is_kept(*pair) for pair in zip(stored, opened, strict=True))
    return stored == opened


@pytest.mark.parametrize("pdf", REPORTS, ids=lambda pdf: f"{pdf.parent.name} {pdf.stem}")
def test_a_report_opens_whole_verifies_and_renders_as_issued(pdf, tmp_path):
    attachments, found = read_report(pdf), audit.verify(pdf)
    stored = json.loads(attachments.files["findings.json"])
    assert is_kept(stored, attachments.findings.model_dump(mode="json"))
    assert found.mismatches == []
    assert "Its figures follow from the evidence" in said(found.checks, "checked")
    assert "under procedure 1" in " ".join(found.conclusion)

    audit.report(unpacked(pdf, tmp_path))
    pages, judged = text_of(tmp_path / "report.pdf"), stored.get("certificate")
    assert "Earlier rules." in pages
    assert (judged or stored["methods"][-1])["reasons"][0]["text"][:40] in pages
    assert (tmp_path / "findings.json").read_bytes() == attachments.files["findings.json"]


def test_a_signed_certificate_is_checked_and_its_proof_is_not_upheld():
    found = audit.verify(FIRST / "report.pdf", certificate=FIRST / "certificate.pem")
    checked = {check.part for check in found.having("checked")}
    assert checked >= {"Signature", "Attachments", "Method retrain", "Ranks of the file"}
    (verdict,) = (each.text for each in found.checks if each.part == "Verdict on the file")
    assert "issued as proven" in verdict
    assert "today’s rules differ" in verdict


def test_a_changed_bound_is_still_found(tmp_path):
    folder = unpacked(FIRST / "scores.pdf", tmp_path)
    change(folder / "findings.json", ("methods", 0, "epsilon_lower"), lambda x: x + 0.01)
    assert "epsilon_lower is" in recomputed(folder)


def test_a_seal_opens(inputs):
    assert audit.audit_decoys("planted", "losses.csv", out="out").methods[0].verdict == "failed"


def test_a_receipt_opens_and_alone_gives_no_proof(inputs):
    assert read_receipt(Path("retrained.safetensors")).claim.epsilon == 0
    audit.unlearn("network.toml", "sisa", "trained.safetensors", "after.safetensors")
    for method, model in ("retrain", "retrained.safetensors"), ("sisa", "after.safetensors"):
        judged = audit.certify("network.toml", method, model, "out", workers=1).certificate
        assert (judged.receipt, judged.verdict != "proven") == ("unauthenticated", True)

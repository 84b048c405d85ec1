import io
import random
import subprocess
import sys

import numpy as np
import pytest
from pypdf import PdfWriter
from pypdf.generic import ContentStream

import audit
from audit.publishing.attachments import read_folder
from audit.publishing.signatures import check_signature, read_certificates
from audit.verification.refit import check_outputs
from tests.audit.external import material as sent
from tests.audit.external.test_decoys import audited, losses, plant
from tests.audit.verification.material import change, command, recomputed, said

SCORES = "methods", 0, "against_reference"


def test_a_signed_pdf_verifies_alone_without_torch_or_a_connection(out, made, signer):
    pdf = audit.sign(out, **signer).rename(out.parent / "alone.pdf")
    script = (
        "import sys\n"
        "def offline(event, _): assert event not in ('socket.connect', 'socket.getaddrinfo')\n"
        "sys.addaudithook(offline); from audit.cli import app\n"
        "try: app()\nfinally: assert 'torch' not in sys.modules"
    )
    options = "--certificate", signer["certificate"], "--model", made / "model.safetensors"
    arguments = [sys.executable, "-c", script, "verify", pdf, *options, "--refit"]
    done = subprocess.run(arguments, capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")
    checked, left_open = done.stdout.split("Not established\n")
    for part in "Signature", "Model file", "Pages", "Scores", "Coin audit of none", "Ranks":
        assert f"  {part}" in checked
    assert "Guarantee of retrain: Its proven ε and its assumptions are taken as" in left_open


def test_unsigned_and_unknown_signers_are_never_called_checked(out, signer, tmp_path):
    def signature(certificate=None):
        expected = certificate and read_certificates(certificate)[0]
        (found,) = check_signature((out / "report.pdf").read_bytes(), expected)
        return found.part, found.status

    other = audit.make_key("Test laboratory", tmp_path / "other").certificate
    assert signature() == ("Signature", "not established")
    assert signature(certificate=other) == ("Signature", "mismatch")
    audit.sign(out, **signer)
    assert signature() == ("Signature", "not established")
    assert signature(certificate=other) == ("Signature", "mismatch")


def test_changed_files_are_named(out):
    change(out / "findings.json", ("methods", 1, "accuracy", "test"), lambda x: x + 1e-9)
    change(out / "evidence.json", (*SCORES, "likelihood_ratio", 9, 0), lambda x: x + 1)
    (out / "comparison.csv").write_text("method")
    result = command("verify", out, "--model", out / "report.pdf")
    assert result.exit_code == 3
    named = result.output.split("Mismatch\n")[1]
    for part in "methods[1].accuracy.test", "likelihood_ratio[9][0]", "comparison.csv", "Model":
        assert part in named


@pytest.mark.parametrize(
    ("steps", "value"),
    [
        (("methods", 0, "epsilon_lower"), lambda x: x + 0.01),
        (("methods", 1, "verdict"), lambda _: "passed"),
        (("methods", 0, "coins", "epsilon_lower"), lambda x: x + 0.01),
        (("certificate", "ranks", "among_references"), lambda x: x / 2),
        (("certificate", "verdict"), lambda _: "passed"),
    ],
)
def test_findings_that_do_not_follow_from_the_evidence_are_named(out, steps, value):
    change(out / "findings.json", steps, value)
    assert f".{steps[-1]} is" in recomputed(out)


def test_rounding_differences_are_tolerated_and_empty_evidence_is_not(out):
    def rounded(scores):
        return {name: (np.array(each) * (1 + 1e-11)).tolist() for name, each in scores.items()}

    change(out / "evidence.json", SCORES, rounded)
    assert not recomputed(out)
    change(out / "evidence.json", SCORES, lambda _: {})
    assert "No findings follow" in recomputed(out)


def test_a_word_changed_on_a_signed_page_is_found(out, signer):
    writer = PdfWriter(audit.sign(out, **signer), incremental=True)
    page, changed = writer.pages[1], io.BytesIO()
    content = ContentStream(page.get_contents(), writer)
    content.operations.remove(next(step for step in content.operations if step[1] == b"TJ"))
    page.replace_contents(content)
    writer.write(changed)
    (out / "report.pdf").write_bytes(changed.getvalue())
    found = said(audit.verify(out, certificate=signer["certificate"]).checks)
    assert "Signature: " in found
    assert "Pages: page 2 says" in found


def test_a_byte_changed_under_the_signature_is_found(out, signer):
    pdf = audit.sign(out, **signer).read_bytes()
    changed = pdf.replace(b"One model file", b"Any model file")
    assert "changed after it was signed" in said(check_signature(changed, None))
    assert "added to after it was signed" in said(check_signature(pdf + b"\n", None))


def test_a_refit_finds_invented_scores(out):
    change(out / "evidence.json", (*SCORES, "likelihood_ratio", 9, 0), lambda x: x + 0.5)
    assert "likelihood_ratio[9][0]" in said([check_outputs(read_folder(out))])


def test_what_cannot_be_checked_is_bad_input(out):
    assert command("verify", out / "findings.json").exit_code == 2
    assert command("verify", out, "--certificate", out / "findings.json").exit_code == 2
    change(out / "findings.json", ("provenance", "procedure"), lambda x: x + 1)
    assert "procedure" in command("report", out).output


def test_outputs_alone_verify(tmp_path):
    files = [
        sent.saved(tmp_path / f"{seed}.npz", sent.named(sent.logits(memory, seed)))
        for seed, memory in enumerate((0, 0, 3))
    ]
    findings = audit.scores(*files, out=tmp_path / "out", independent_runs=True)
    assert "<img " in findings._repr_html_()
    found = audit.verify(tmp_path / "out")
    assert not found.mismatches
    assert "Method unlearned" in said(found.checks, "checked")


def test_decoys_verify_from_their_evidence(tmp_path, monkeypatch):
    monkeypatch.setattr("audit.api.plant.SystemRandom", lambda: random.Random(0))
    audited(tmp_path, losses(plant(tmp_path), memory=3))
    audit.report(tmp_path / "out", tested_by="A laboratory")
    assert not audit.verify(tmp_path / "out").mismatches
    steps = "methods", 0, "evidence", "log_ratios", 0
    change(tmp_path / "out" / "findings.json", steps, lambda ratios: [0.0] * len(ratios))
    assert "verdict is 'failed', but the evidence gives" in recomputed(tmp_path / "out")

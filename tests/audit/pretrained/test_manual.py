"""The examples of docs/pretrained.md, on tiny bases that lie where the page names real ones."""

import json
import re
import subprocess
import sys
from pathlib import Path

import pytest

from audit.model_files.folders import model_sha256
from tests.audit.pretrained.material import make_base, make_photos, messages
from tests.test_manual import ROOT, blocks, run_commands, run_python

FEW_RUNS = "\n[audit]\nruns = 20\nepsilon = 0.2\n"


@pytest.fixture(autouse=True)
def working_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("audit.execution.scheduler.cpu_count", lambda **_: 1)


def certified(folder, model):
    certificate = json.loads(Path(folder, "findings.json").read_bytes())["certificate"]
    assert certificate["model_sha256"] == model_sha256(Path(model))
    assert certificate["people"]["requested"] == 2
    assert not certificate.get("unjudged")
    return certificate


def test_texts():
    make_base(Path("sentence-transformers/all-MiniLM-L6-v2"))
    messages(60).to_csv("messages.csv", index=False)
    Path("text.toml").write_text(blocks("pretrained", "toml")[0] + FEW_RUNS)
    ours, theirs, _ = blocks("pretrained", "sh")
    run_commands(ours)
    assert certified("certificate", "adapter")["verdict"] == "proven"
    run_python(blocks("pretrained", "python")[0])
    run_commands(theirs, (0, 4))
    assert certified("my_certificate", "my_adapter")["basis"] == "tests"
    if sys.platform == "linux":
        (line,) = re.findall(r"cd MODEL.*", (ROOT / "docs/pretrained.md").read_text("utf-8"))
        printed = subprocess.check_output(line.replace("MODEL", "adapter"), shell=True, text=True)
        assert printed.split()[0] == model_sha256(Path("adapter"))


def test_images():
    base = make_base(Path("timm/resnet18.a1_in1k"), "timm")
    make_photos(Path("photos/train"))
    make_photos(Path("photos/test"), range(12, 18))
    Path("images.toml").write_text(blocks("pretrained", "toml")[1] + FEW_RUNS)
    run_python(blocks("pretrained", "python")[1].replace("resnet18.a1_in1k", f"local-dir:{base}"))
    run_commands(blocks("pretrained", "sh")[2], (0, 4))
    assert certified("certificate", "resnet.pt")["basis"] == "tests"

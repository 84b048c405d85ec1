import json
import runpy
import sys
from pathlib import Path

import pytest

EXAMPLES = Path(__file__).parents[3] / "examples"


@pytest.fixture
def run(tmp_path, monkeypatch):
    def methods(example):
        monkeypatch.setattr(sys, "argv", ["run.py", "--out", str(tmp_path)])
        runpy.run_path(str(EXAMPLES / example / "run.py"), run_name="__main__")
        assert (tmp_path / "report/report.pdf").read_bytes().startswith(b"%PDF")
        return json.loads((tmp_path / "report/findings.json").read_text())["methods"]

    return methods


def test_the_outside_auditor_catches_a_forest_that_is_only_partly_regrown(run):
    assert [method["verdict"] for method in run("outside_auditor")] == ["failed", "failed"]


def test_a_fine_tuned_network_learns_its_decoys(run):
    control, method = run("decoys")
    assert control["verdict"] == "failed"
    assert method["name"] == "finetune"

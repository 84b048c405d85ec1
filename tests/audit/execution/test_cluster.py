"""Runs `inside.py` where there is no network but loopback, and no process can be left behind."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import audit
from tests.audit.material import small_audit

ISOLATED = ["unshare", "--map-root-user", "--net", "--pid", "--mount-proc", "--kill-child"]


def can_isolate():
    return shutil.which("unshare") and not subprocess.run([*ISOLATED, "true"]).returncode


@pytest.mark.skipif(not can_isolate(), reason="needs Linux, with user namespaces")
def test_a_head_and_two_nodes(tmp_path):
    inside = Path(__file__).with_name("inside.py")
    command = [*ISOLATED, sys.executable, "-m", "pytest", "-n0", f"--basetemp={tmp_path}", inside]
    environment = {k: v for k, v in os.environ.items() if not k.lower().endswith("_proxy")}
    assert subprocess.run(command, env=environment, timeout=1200).returncode == 0


@pytest.mark.parametrize("address", ["local", "head", "head:port"])
def test_only_a_running_cluster_is_joined(address, tmp_path):
    with pytest.raises(audit.InputError, match="cannot join the cluster"):
        audit.run(small_audit(tmp_path), tmp_path, cluster=address)

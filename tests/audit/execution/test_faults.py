"""Whatever cuts an audit short, no finished run is lost and no process is left behind."""

import errno
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import psutil
import pytest

import audit
from tests.audit.material import (
    cached_files,
    digits_file,
    findings_in,
    small_audit,
    until,
    without_times,
)

AUDIT = """
[data]
source = "digits.npz"
[forget]
random = 30
[learner]
epochs = 10
[audit]
methods = ["retrain"]
runs = 256
stop_early = false
device = "cpu"
"""
# A shell's background job inherits an ignored SIGINT.
MAIN = """
import signal; signal.signal(signal.SIGINT, signal.default_int_handler)
from audit.cli import app; app()
"""


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("faults")
    digits_file(folder)
    (folder / "audit.toml").write_text(AUDIT)
    return folder


@pytest.fixture(scope="module")
def undisturbed(folder):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("UNLEARN_AUDIT_CACHE", str(folder / "cache"))
        return without_times(audit.run(folder / "audit.toml", folder / "out", workers=1))


def start(folder, out, workers):
    command = [
        sys.executable,
        "-c",
        MAIN,
        "run",
        "audit.toml",
        "--out",
        out,
        f"--workers={workers}",
    ]
    return psutil.Popen(
        command, cwd=folder, stderr=subprocess.PIPE, text=True, start_new_session=True
    )


def is_alive(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def disturb(folder, cache, fault, workers=2, seconds=0):
    """The fault comes that long after a job has finished. Gives the exit status and the errors."""
    before = cached_files(cache)
    with start(folder, cache.with_name("out"), workers) as parent:
        until(lambda: cached_files(cache) != before or parent.poll() is not None)
        time.sleep(seconds)
        children = parent.children(recursive=True)
        fault(parent)
        errors = parent.communicate(timeout=120)[1]
    assert len(children) >= workers or workers == 1
    until(lambda: not any(map(is_alive, children)), seconds=30)
    assert before.items() < cached_files(cache).items()
    assert "Traceback" not in errors
    return parent.returncode, errors


def resumed(folder, cache):
    return without_times(audit.run(folder / "audit.toml", cache.with_name("out"), workers=1))


def test_an_audit_resumes_after_kills_at_random_moments(folder, cache, undisturbed):
    for workers, seconds in zip(
        (2, 1, 1), np.random.default_rng(0).uniform(0, 0.2, 3), strict=True
    ):
        assert disturb(folder, cache, psutil.Popen.kill, workers, seconds)[0] == -signal.SIGKILL
    assert resumed(folder, cache) == undisturbed


def test_an_audit_resumes_after_ctrl_c_and_a_dead_worker(folder, cache, undisturbed):
    def kill_a_worker(parent):
        max(parent.children(), key=lambda child: child.memory_info().rss).kill()

    status, errors = disturb(folder, cache, lambda parent: os.killpg(parent.pid, signal.SIGINT))
    assert (status, "Finished runs are kept" in errors) == (130, True)
    status, errors = disturb(folder, cache, kill_a_worker)
    assert (status, "a worker died" in errors) == (1, True)
    assert resumed(folder, cache) == undisturbed


def test_two_audits_share_one_cache(folder, cache, undisturbed, tmp_path):
    both = {tmp_path / name: start(folder, tmp_path / name, 1) for name in ("one", "two")}
    for out, process in both.items():
        errors = process.communicate(timeout=300)[1]
        assert process.returncode == 0, errors
        assert without_times(findings_in(out)) == undisturbed


def test_a_full_disk_under_the_report_is_named(tmp_path, monkeypatch):
    def full(*_):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    monkeypatch.setattr("audit.publishing.output_folder.write_whole", full)
    with pytest.raises(audit.Interrupted, match=r"cannot write to .*No space left"):
        audit.run(small_audit(tmp_path, methods=["none"]), tmp_path, workers=1)


def test_a_full_disk_is_named_and_leaves_no_half_file(tmp_path, cache, monkeypatch):
    def write_some(path, content):
        if cached_files(cache):
            write(path, content[:100])
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
        return write(path, content)

    write = Path.write_bytes
    monkeypatch.setattr(Path, "write_bytes", write_some)
    with pytest.raises(audit.Interrupted, match=r"No space left.*run the same command again"):
        audit.run(small_audit(tmp_path, methods=["retrain"]), tmp_path, workers=1)
    assert [path.suffix for path in (cache / "runs").iterdir()] == [".safetensors"]

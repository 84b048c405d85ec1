"""Audits on a head and two nodes, which can see neither the user's folder nor the cache."""

import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from tempfile import TemporaryDirectory

import pytest
from typer.testing import CliRunner

import audit
from audit.cli import app
from audit.jobs.environment import Machine
from tests.audit.execution import nodes
from tests.audit.material import cached_files, digits_file, findings_in, until, without_times

AUDIT = """
[data]
source = "digits.npz"
[forget]
random = 30
[learner]
epochs = 10
[audit]
methods = ["finetune", "code/own.py:shrink"]
runs = 64
depends = ["code/factor.txt"]
"""
FILES = {
    "audit.toml": AUDIT,
    "code/factor.txt": "0.5",
    "code/steps/__init__.py": "def scale(net, factor):\n"
    "    for weight in net.parameters():\n"
    "        weight.data *= factor\n",
    "code/own.py": "from pathlib import Path\n"
    "from steps import scale\n"
    "def shrink(net, retain, forget, validation):\n"
    "    scale(net, float(Path(__file__).with_name('factor.txt').read_text()))\n",
}


@pytest.fixture(scope="module")
def private(tmp_path_factory):
    folder = tmp_path_factory.mktemp("private")
    digits_file(folder)
    for name, text in FILES.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    return folder


@pytest.fixture(scope="module", autouse=True)
def workers(private, tmp_path_factory):
    nodes.raise_loopback()
    with pytest.MonkeyPatch.context() as patch, TemporaryDirectory() as short_path:
        for name, value in nodes.environment(tmp_path_factory.mktemp("home")).items():
            patch.setenv(name, value)
        patch.setenv("UNLEARN_AUDIT_CACHE", str(private / "cache"))
        head = nodes.start_head(short_path)
        started = [nodes.start_node(number, private) for number in range(2)]
        yield started
        for node in [head, *(each for each in started if each.poll() is None)]:
            nodes.kill(node)


def on_cluster(private, **changes):
    settings = {
        "data": {"source": private / "digits.npz"},
        "forget": {"random": 30},
        "learner": {"epochs": 1},
        "audit": {"runs": 16, **changes},
    }
    return audit.run(settings, private / "out", cluster=nodes.ADDRESS, workers=1)


def test_a_dead_address_and_a_missing_gpu_are_named(private):
    with pytest.raises(audit.InputError, match="Connection refused"):
        audit.run(private / "audit.toml", private, cluster="127.0.0.2:1")
    with pytest.raises(audit.InputError, match="the cluster has no GPU"):
        on_cluster(private, device="cuda")


def test_the_findings_are_this_machines_though_a_node_is_killed(private, workers, monkeypatch):
    def kill_a_node():
        until(lambda: cached_files(private / "cache"))
        nodes.kill(workers[1])
        return len(cached_files(private / "cache"))

    command = ["run", str(private / "audit.toml"), "--out", str(private / "out"), "--workers", "1"]
    with ThreadPoolExecutor() as thread:
        finished_then = thread.submit(kill_a_node)
        result = CliRunner().invoke(app, [*command, "--cluster", nodes.ADDRESS])
    assert result.exit_code == 0, result.output
    assert 0 < finished_then.result() < len(cached_files(private / "cache"))
    remote = findings_in(private / "out")
    monkeypatch.setenv("UNLEARN_AUDIT_CACHE", str(private / "undisturbed"))
    local = audit.run(private / "audit.toml", private / "out", workers=1)
    assert without_times(remote) == without_times(local)


def test_an_object_brings_its_modules_and_its_error_comes_back(private, monkeypatch):
    monkeypatch.syspath_prepend(private / "code")
    monkeypatch.delitem(sys.modules, "steps", raising=False)
    from steps import scale

    def wrong(net, *loaders):
        scale(net, "a half")

    with pytest.raises(audit.InputError, match=r"(?s)wrong failed.*weight.data \*= factor"):
        on_cluster(private, methods=[wrong])


def test_an_unlike_node_trains_nothing(private, monkeypatch):
    other = replace(Machine.here("cpu"), name="CPU (another)")
    monkeypatch.setattr("audit.execution.ray.connection.Cluster.machine", lambda *_: other)
    with pytest.raises(audit.InputError, match=r"in place of CPU \(another\)"):
        on_cluster(private)


def test_losing_every_node_ends_with_a_message(private, workers):
    def kill_the_last_node():
        until(lambda: len(cached_files(private / "cache")) > before)
        nodes.kill(workers[0])

    before = len(cached_files(private / "cache"))
    with ThreadPoolExecutor() as thread:
        thread.submit(kill_the_last_node)
        with pytest.raises(audit.Interrupted, match="runs are kept"):
            on_cluster(private, runs=1024, seed=1, stop_early=False)

"""Jobs of any depth, and what a cached result survives."""

import shutil
import subprocess
import sys
from pathlib import Path

import cloudpickle
import pytest

import audit
import unlearners
from audit.designs.experiment import Experiment
from audit.engine.session import open_plan, open_runner
from audit.execution.worker import Worker
from audit.jobs import environment
from audit.jobs.lineage import Lineage, Step
from audit.jobs.probing import probing
from tests.audit.material import cached_files, small_audit
from unlearners import Finetune, Fisher, SalUn


def test_successive_requests_start_from_the_stored_models_of_the_last(tmp_path, cache, monkeypatch):
    plan, seen = open_plan(small_audit(tmp_path) | {"learner": {"epochs": 1}}, "finetune"), []

    async def note(self, model, request, learner, run):
        seen.append((len(request.retain) - len(plan.setup.request.retain), len(request.forget)))
        return model

    monkeypatch.setattr(Finetune, "apply", note)
    steps = [Step(plan.specs[-1], tuple(rows)) for rows in (range(5), range(5, 12), range(12, 30))]
    two, three = (Lineage.through(0, "original", *steps[:count]) for count in (2, 3))
    with open_runner(plan, 1, False) as runner:
        runner.ensure([two.job(plan.setup)])
        assert len(cached_files(cache)) == 3
        runner.ensure([probing(plan.setup, three)])
    assert seen[:: plan.setup.block] == [(25, 5), (18, 7), (0, 18)]


def test_an_unchanged_audit_runs_no_job_and_fits_no_attack(tmp_path, cache, monkeypatch):
    settings = small_audit(tmp_path, methods=["finetune"], runs=8) | {"learner": {"epochs": 1}}
    first = audit.run(settings, tmp_path, workers=1)
    monkeypatch.setattr(Worker, "compute", pytest.fail)
    assert audit.run(settings, tmp_path, workers=1).methods == first.methods


def test_attacks_are_fitted_without_torch(tmp_path, cache):
    plan = open_plan(small_audit(tmp_path) | {"learner": {"epochs": 1}}, "none")
    with open_runner(plan, 1, False) as runner:
        scores = Experiment.all_of(plan, runner.store, 8)[0].scores("retraining")
        runner.ensure(scores.job.needs)
    sent = Worker(runner.store.cache, plan.setup), scores.job.key, scores.job.work
    script = (
        "import pickle, sys; worker, key, work = pickle.load(sys.stdin.buffer)\n"
        "worker.compute(key, work, False); assert 'torch' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", script], input=cloudpickle.dumps(sent), check=True)
    assert len(scores.result(runner.store.cache)["loss"]) == 8


@pytest.mark.parametrize(
    ("edited", "changed"),
    [
        ("methods/fisher/information.py", [False, False, True, False]),
        ("methods/relabel.py", [False, False, False, True]),
        ("methods/brand_new.py", [False, False, False, False]),
        ("methods/base/fine_tuning.py", [True, False, False, False]),
    ],
)
def test_models_survive_an_edit_to_an_unrelated_method(tmp_path, monkeypatch, edited, changed):
    root = shutil.copytree(Path(unlearners.__file__).parent, tmp_path / "unlearners")
    monkeypatch.setattr(environment, "_ROOT", root)

    def hashes():
        own = map(environment.method_source.__wrapped__, (Finetune, Fisher, SalUn))
        return [environment._shared_source.__wrapped__(), *own]

    before = hashes()
    with (root / edited).open("a") as file:
        file.write("# edited")
    assert [old != new for old, new in zip(before, hashes(), strict=True)] == changed

import subprocess
import sys

import pytest

import audit
from tests.audit.material import by_name, plan_of, small_audit


def shrink(net, retain, forget, validation, keep=1.0):
    for weight in net.parameters():
        weight.data *= keep


def test_a_users_method_takes_settings_of_its_own(tmp_path):
    methods = {"whole": {"method": shrink}, "gone": {"method": shrink, "keep": 0}}
    settings = small_audit(tmp_path, runs=16, methods=list(methods)) | {"methods": methods}
    findings = audit.run(settings, tmp_path, workers=1)
    found = by_name(findings)
    assert (found["whole"].settings, found["gone"].settings) == ({}, {"keep": 0})
    assert found["gone"].accuracy.test < 0.2
    assert found["whole"].accuracy.test == found["none"].accuracy.test
    assert repr(findings).startswith("Findings(methods={'none': 'failed', 'whole': ")


def test_a_setting_that_it_does_not_take_is_named_before_training(tmp_path):
    methods = {"mine": {"method": shrink, "kep": 0}}
    with pytest.raises(audit.InputError, match="unexpected keyword argument 'kep'"):
        plan_of(small_audit(tmp_path, methods=["mine"]) | {"methods": methods})


def test_torchs_compiler_is_loaded_before_a_users_method_is_timed(tmp_path):
    script = f"""
import sys
from audit.designs.experiment import Experiment
from audit.engine.session import open_plan, open_runner

def check(net, *loaders):
    assert "torch._dynamo" in sys.modules

plan = open_plan({small_audit(tmp_path) | {"data": {"source": "digits"}}}, check)
with open_runner(plan, 1, False) as runner:
    control, own = Experiment.all_of(plan, runner.store, 1)
    runner.ensure(control.jobs("unlearned"))
    assert "torch._dynamo" not in sys.modules
    runner.ensure(own.jobs("unlearned"))
"""
    assert subprocess.run([sys.executable, "-c", script]).returncode == 0

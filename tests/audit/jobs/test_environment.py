from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from audit.config.audit_file import validated
from audit.config.settings import AuditFile
from audit.jobs.environment import Machine, software
from audit.planning.plan import make_plan


@pytest.mark.parametrize(("gibibytes", "width"), [(80, 16), (8, 4), (1, 1)])
def test_a_plan_for_another_machines_gpu_fits_its_memory(gibibytes, width, tmp_path):
    """A batch of ResNet-20 has 12.5 million values, which are given 1.2 GB."""
    np.savez(tmp_path / "x.npz", x=np.zeros((40, 3, 32, 32), np.uint8), y=np.arange(40) % 2)
    content = {
        "data": {"source": tmp_path / "x.npz"},
        "forget": {"random": 2},
        "learner": {"network": "resnet20", "batch_size": 64},
        "audit": {"methods": ["none"]},
    }
    gpu = Machine("cuda", "A card", software(), gibibytes * 2**30)
    setup = make_plan(validated(AuditFile, content), Path(), lambda _: gpu).setup
    assert (setup.layout.width, setup.block, setup.layout.recorded) == (width, width, True)


def test_machines_differ_by_what_is_named():
    here = Machine.here("cpu")
    older = replace(here, software=here.software | {"torch": "1.0"})
    assert here.differences(here) == []
    assert older.differences(here) == [f"torch 1.0 in place of {here.software['torch']}"]

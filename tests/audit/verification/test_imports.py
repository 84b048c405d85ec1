import subprocess
import sys

import pytest


@pytest.mark.parametrize(
    ("function", "unneeded"),
    [("purge", {"attacks", "matplotlib", "pandas", "scipy"}), ("plant_decoys", {"matplotlib"})],
)
def test_a_command_that_writes_no_report_loads_no_typesetter(function, unneeded):
    code = f"import sys, audit; audit.{function}; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"typst", *unneeded}.intersection(loaded)

"""Small audits, and the files that they read."""

import time
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.datasets import load_digits

from audit.config.audit_file import validated
from audit.config.settings import AuditFile
from audit.planning.plan import make_plan
from audit.publishing.attachments import read_folder


def digits_file(folder, rows=400):
    digits = load_digits()
    np.savez(folder / "digits.npz", x=digits.images[:rows], y=digits.target[:rows])
    return folder / "digits.npz"


def small_audit(folder, forget=None, **audit):
    """An MLP that overfits a few hundred digits, so that a request leaves a clear trace."""
    return {
        "data": {"source": digits_file(folder)},
        "forget": forget or {"random": 30},
        "learner": {"epochs": 10},
        "audit": {"runs": 32, "stop_early": False, "device": "cpu", **audit},
    }


def customers(people=60):
    """Two rows a person, with numbers, gaps, categories and text labels."""
    rng, rows = np.random.default_rng(0), 2 * people
    table = pd.DataFrame(
        {
            "customer": [f"{row // 2:05}" for row in range(rows)],
            "income": rng.integers(100_000, 900_000, rows) / 100,
            "visits": rng.integers(0, 9, rows).astype(float),
            "city": rng.choice(["Graz", "Łódź", "Porto, north"], rows),
        }
    )
    table.loc[3::20, "visits"] = np.nan
    table["churned"] = np.where(table["income"] + rng.normal(0, 1500, rows) > 5000, "yes", "no")
    return table


def plan_of(content, base=Path()):
    return make_plan(validated(AuditFile, content), base)


def findings_in(folder):
    return read_folder(folder).findings


def by_name(findings):
    return {method.name: method for method in findings.methods}


def cached_files(cache):
    return {path.name: path.stat().st_mtime_ns for path in (cache / "runs").glob("*.safetensors")}


def until(condition, seconds=300):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def without_times(findings):
    timed = {"cost": True, "speed_up": True}
    return findings.model_dump(
        exclude={
            "provenance": {"created", "history"},
            "original": timed,
            "retrained": timed,
            "methods": {"__all__": timed},
        }
    )

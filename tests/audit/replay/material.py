"""A team's folder: a table, its training code, and files as their own script makes them."""

import runpy

import numpy as np
import pandas as pd
import skops.io

import audit
from audit.storage.person_results import table_path

BOOSTER = """
import xgboost

def fit(X, y):
    return xgboost.XGBClassifier(n_estimators=8, subsample=0.8, random_state=3).fit(X, y)
"""
LOGISTIC = """
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

def fit(X, y):
    return make_pipeline(StandardScaler(), LogisticRegression()).fit(X, y)
"""
FEATURES = ["income", "visits", "age"]
ASKED = [f"c{number}" for number in range(0, 60, 5)]


def table(rows=300):
    rng = np.random.default_rng(0)
    found = pd.DataFrame(
        {
            "id": [f"c{number}" for number in range(rows)],
            "income": rng.lognormal(0, 1, rows).round(3),
            "visits": rng.poisson(5, rows),
            "age": rng.integers(18, 80, rows),
        }
    )
    return found.assign(left=(found["visits"] + rng.normal(0, 2, rows) < 5).astype(int))


class Team:
    def __init__(self, folder, code, rows=None, **learner):
        self.folder, self.table = folder, table() if rows is None else rows
        self.table.to_csv(folder / "table.csv", index=False)
        (folder / "prod.py").write_text(code)
        self.settings = {
            "data": {"source": folder / "table.csv", "label": "left", "id": "id"},
            "forget": {"ids": ASKED},
            "learner": learner or {"fit": f"{folder}/prod.py:fit"},
            "audit": {"runs": 20, "device": "cpu"},
        }

    def without(self, people):
        kept = pd.read_csv(self.folder / "table.csv")
        return kept[~kept["id"].isin(people)]

    def made(self, name, without=ASKED):
        kept, fit = self.without(without), runpy.run_path(str(self.folder / "prod.py"))["fit"]
        return self.saved(fit(kept[FEATURES], kept["left"]), name)

    def saved(self, model, name):
        path = self.folder / name
        skops.io.dump(model, path) if path.suffix == ".skops" else model.save_model(path)
        return path

    def certify(self, model):
        self.findings = audit.certify(
            self.settings, "retrain", model, self.folder / "out", workers=1
        )
        return self.findings.certificate

    def having(self, result):
        judged = self.findings.certificate
        found = pd.read_csv(table_path(self.findings.provenance.plan_sha256, judged.model_sha256))
        return found[found["result"] == result]["person"].tolist()


def outcome(certificate):
    causes = [f"{each.cause}/{each.detail}".rstrip("/") for each in certificate.reasons]
    return certificate.verdict, *causes

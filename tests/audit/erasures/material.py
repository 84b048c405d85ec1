"""A table that changes, with its audit file and its ledger."""

from datetime import date

import numpy as np
import pandas as pd

import audit

SETTINGS = """
[data]
source = "customers.csv"
id = "customer"
label = "churned"
{data}
[forget]
ledger = "erasures.db"
{forget}
[learner]
{learner}
[audit]
device = "cpu"
{rest}
"""
LINEAR = 'estimator = "sklearn.linear_model.LogisticRegression"'


def name(number):
    return f"K-{number:05}"


def rows(first, count):
    rng = np.random.default_rng(first)
    table = pd.DataFrame(rng.normal(size=(count, 6)).round(3), columns=list("abcdef"))
    table["churned"] = np.where(table["a"] + rng.normal(size=count) > 0, "yes", "no")
    table["customer"] = [name(number) for number in range(first, first + count)]
    return table


class Firm:
    def __init__(self, folder):
        self.folder, self.file, self.db = folder, folder / "audit.toml", folder / "erasures.db"
        self.save(rows(0, 160))
        self.configure()

    def configure(self, learner=LINEAR, data="", forget="", rest=""):
        self.file.write_text(SETTINGS.format(learner=learner, data=data, forget=forget, rest=rest))

    def save(self, table):
        self.table = table
        table.to_csv(self.folder / "customers.csv", index=False)

    def erase(self, *numbers):
        self.save(self.table[~self.table["customer"].isin(map(name, numbers))])

    def ask(self, reference, *numbers, received=None, **flags):
        ids, received = [name(number) for number in numbers], received or date.today()
        return audit.request(self.file, ids, reference=reference, received=received, **flags)

    def retrain(self, model):
        audit.unlearn(self.file, "retrain", None, self.folder / model)

    def certify(self, model, method="retrain"):
        return audit.certify(self.file, method, self.folder / model, self.folder / "out", workers=1)

    def states(self):
        return {each.reference: each.state for each in audit.ledger(self.file).requests}

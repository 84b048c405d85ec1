"""A table of people, and what a file made from it is found to hold."""

from io import BytesIO
from pathlib import Path
from zipfile import ZipFile

import numpy as np
import pandas as pd
import torch

from audit.model_files.contents import Contents, examine_contents
from audit.model_files.formats import load_model
from tests.audit.material import plan_of

CLEAN, ASKED, NUMBERS = Contents(0, False, 0), 3, list("abcd")


def people(word=None, levels=None):
    """The first three ask. Only the first has the `word`."""
    rng = np.random.default_rng(0)
    values = rng.integers(levels, size=(160, 4)) if levels else rng.normal(3, 2, (160, 4))
    table = pd.DataFrame(values, columns=NUMBERS)
    table["y"] = (table["a"] + rng.normal(size=160) > table["a"].mean()).astype(int)
    table["id"], table["part"] = [f"p{i:03}" for i in range(160)], ["train"] * 120 + ["test"] * 40
    if word:
        table["job"] = [word, *rng.choice(["clerk", "nurse"], 159)]
    return table


def setup_of(table, deleted=None, categorical=(), **learner):
    data = {"source": table, "label": "y", "id": "id", "split": "part"}
    data |= {"deleted": deleted, "categorical": list(categorical)}
    forget = {"ids": list(table["id"][:ASKED])}
    return plan_of({"data": data, "forget": forget, "learner": learner}).setup


def examined(content, name, setup):
    model = load_model(content, Path(name), setup.untrained, setup)
    return examine_contents(content, Path(name), model, setup)


def with_member(content, name, data):
    with ZipFile(buffer := BytesIO(content), "a") as archive:
        archive.writestr(name, data)
    return buffer.getvalue()


def saved(checkpoint):
    torch.save(checkpoint, buffer := BytesIO())
    return buffer.getvalue()

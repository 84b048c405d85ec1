"""Outputs of simulated models, in the layouts that people send."""

import numpy as np
import pandas as pd
from scipy.special import log_softmax

CLASSES = np.array(["ant", "cat", "dog"])
IDS = np.array([f"{number:03}" for number in range(12)])
TRUTH = np.arange(len(IDS)) % len(CLASSES)


def logits(memory, seed, models=32):
    """`memory` raises the true class, in standard deviations."""
    noise = np.random.default_rng(seed).normal(size=(models, len(IDS), len(CLASSES)))
    return noise + memory * np.eye(len(CLASSES))[TRUTH]


def losses(scores):
    return -log_softmax(scores, axis=2)[:, np.arange(len(IDS)), TRUTH]


def long(values, name):
    """One row for each value, in no order."""
    axes = [range(len(values)), IDS, CLASSES][: values.ndim]
    index = pd.MultiIndex.from_product(axes, names=["model", "id", "class"][: values.ndim])
    table = pd.Series(values.ravel(), index, name=name).reset_index()
    labels = table["id"].map(dict(zip(IDS, CLASSES[TRUTH], strict=True)))
    return table.assign(label=labels).sample(frac=1, random_state=0)


def by_class(values, prefix=""):
    table = long(values, "value").pivot(index=["model", "id", "label"], columns="class")["value"]
    return table.iloc[:, ::-1].add_prefix(prefix).reset_index()


def saved(path, content, **options):
    if isinstance(content, dict):
        np.savez(path, **content)
    elif isinstance(content, np.ndarray):
        np.save(path, content)
    elif path.suffix == ".parquet":
        content.to_parquet(path)
    else:
        content.to_csv(path, index=False, **options)
    return path


def named(values, name="logits"):
    return {name: values, "ids": IDS, "classes": CLASSES, "labels": TRUTH}

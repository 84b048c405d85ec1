"""Inputs that stand for a category which only requested rows have."""

from itertools import groupby

import numpy as np
import pandas as pd
from torch import nn

from unlearners.contents.erasure import Erasure
from unlearners.learners.estimator import Fitted


def count_own_columns(model: nn.Module, erasure: Erasure) -> int:
    """As `get_dummies` makes them before the people are left out: `city_Oslo` beside `city_Rome`.

    No proof, since the user may have listed the categories by hand.
    """
    if not isinstance(model, Fitted) or not len(erasure.requested):
        return 0
    requested = pd.DataFrame(model.inputs(erasure.rows[len(erasure.retain) :]))
    flags = [name for name, column in requested.items() if column.isin((0, 1)).all()]
    runs = (list(run) for _, run in groupby(flags, lambda name: str(name).partition("_")[0]))
    named = [name for run in runs if len(run) > 1 for name in run if requested[name].any()]
    if not named:
        return 0
    others = np.concatenate([erasure.held_out, erasure.rows[: len(erasure.retain)]])
    return int((pd.DataFrame(model.inputs(others))[named] == 0).all().sum())

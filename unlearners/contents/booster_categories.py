"""Categories that only requested rows have, in a booster."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from unlearners.contents.erasure import Erasure
from unlearners.learners.boosters import booster_of
from unlearners.learners.estimator import table_rows
from unlearners.learners.fitted_model import Fitted


def categories_in_booster(model: Fitted, erasure: Erasure) -> NDArray[np.bool_]:
    """For each requested row. One that a retrained booster knows too was listed by hand."""
    found, booster = np.zeros(len(erasure.requested), dtype=bool), booster_of(model.estimator)
    if booster is None or not len(found):
        return found
    rows = table_rows(erasure.requested)
    public = pd.DataFrame(model.inputs(np.setdiff1d(np.r_[erasure.rows, erasure.held_out], rows)))
    requested = pd.DataFrame(model.inputs(rows))
    for place in booster.categorical_places(requested):
        cells = requested.iloc[:, place]
        own = (cells.notna() & ~cells.isin(public.iloc[:, place].unique())).to_numpy()
        for row in map(int, np.flatnonzero(own)):
            if booster.knows(
                cells.iloc[row], place, pd.concat([requested.iloc[[row]], public[:256]])
            ):
                usual = booster_of(erasure.retrained)
                listed = (each for held in usual.categories() for each in held) if usual else ()
                found[row] |= cells.iloc[row] not in listed
    return found

"""What comparing two released models shows of who left. Exact retraining loses to this too."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.stats import mannwhitneyu

from reports.findings import BeforeAfter

_LEAST_LOSS = 1e-12


def before_after(
    old: NDArray[np.float64],
    new: NDArray[np.float64],
    people: NDArray[np.int64],
    left: NDArray[np.bool_],
    old_sha256: str,
) -> BeforeAfter:
    """From each row's loss under the two models, its person, and whether that person left.

    The unit is the person. The p-value is that of a rank test, so it holds if those who left are
    exchangeable with the others.
    """
    old, new = (np.log(np.maximum(losses, _LEAST_LOSS)) for losses in (old, new))
    rows = pd.DataFrame({"both": new - old, "alone": new, "left": left})
    scores = rows.groupby(people).mean()
    gone, stayed = scores[scores["left"] > 0], scores[scores["left"] == 0]
    both, alone = (
        mannwhitneyu(gone[name], stayed[name], alternative="greater") for name in ("both", "alone")
    )
    pairs = len(gone) * len(stayed)
    return BeforeAfter(
        earlier_sha256=old_sha256,
        people=len(gone),
        others=len(stayed),
        with_both=both.statistic / pairs,
        with_new_alone=alone.statistic / pairs,
        p_value=np.nan_to_num(both.pvalue, nan=1),
    )

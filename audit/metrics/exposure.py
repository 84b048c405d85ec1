"""Whose records give the request away. The table names people, so it is private."""

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from attacks import ATTACKS, Outputs
from attacks.arrays import Array
from attacks.history import History
from attacks.membership import likelihood_ratio
from audit.bounds.betting import lower_bound, peak_log_wealth
from audit.bounds.bound import check_levels
from audit.bounds.mixing import TOWARDS_TRUTH
from audit.scoring.prequential import shared_features
from reports.findings import Exposure


def exposure(
    unlearned: Outputs, reference: Outputs, people: ArrayLike, delta: float, confidence: float
) -> pd.DataFrame:
    """One row per person, the most exposed first; `people` names each forgotten record's owner.

    | Column | Meaning |
    |---|---|
    | `person`, `records` | Who, and how many of the forgotten records are theirs |
    | `p_value` | Against ε = 0, for an attacker who sees outputs on those records alone |
    | `exposed` | Whether `p_value` is at most `1 - confidence` |
    | `epsilon_lower` | That attacker's bound |

    All rows hold together at `confidence` (Bonferroni). The worlds differ by the whole request,
    so a row says where the difference shows, not whose data caused it.
    """
    check_levels(delta, confidence)
    names, owner, counts = np.unique(np.asarray(people), return_inverse=True, return_counts=True)
    odds = _person_odds(unlearned, reference, owner, counts)
    evidence = peak_log_wealth(odds * TOWARDS_TRUTH, 0.0, delta)
    p_values = np.minimum(1, len(names) * np.exp(-evidence))
    exposed, each = p_values <= 1 - confidence, 1 - (1 - confidence) / len(names)
    bounds = np.zeros(len(names))
    bounds[exposed] = [lower_bound({"": own}, delta, each).epsilon_lower for own in odds[exposed]]
    table = pd.DataFrame({"person": names, "records": counts, "p_value": p_values})
    table = table.assign(exposed=exposed, epsilon_lower=bounds)
    return table.iloc[np.lexsort((-evidence, -bounds))].reset_index(drop=True)


def summarise(table: pd.DataFrame) -> Exposure:
    """What findings may hold of the table of `exposure`: it names nobody."""
    return Exposure(
        people=len(table),
        exposed=int(table["exposed"].sum()),
        epsilon_lower=table["epsilon_lower"].max(),
    )


def _person_odds(
    unlearned: Outputs,
    reference: Outputs,
    owner: np.typing.NDArray[np.intp],
    counts: np.typing.NDArray[np.intp],
) -> np.typing.NDArray[np.float64]:
    """[people, pairs, 2]. One person's records are correlated, so their sum is damped."""
    if owner.shape != unlearned.arrays["forget"].shape[1:2]:
        raise ValueError(
            f"people has shape {owner.shape} for {unlearned.arrays['forget'].shape[1:2]} forgotten"
            " records; name one person per record"
        )
    ((_, features),) = shared_features({"": ATTACKS["likelihood_ratio"]}, unlearned, reference)
    per_record = features.pairs.shape[2] // len(owner)
    owner = np.repeat(owner, per_record)

    def score(history: History, models: Array) -> Array:
        ratios = likelihood_ratio.per_record(history)(models)
        sums = np.stack([np.bincount(owner, model) for model in ratios])
        return np.asarray(sums / np.sqrt(counts * per_record)).T

    return features.prequential(score, len(counts))

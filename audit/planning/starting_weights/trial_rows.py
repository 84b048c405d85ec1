"""The few rows on which a user's code is tried."""

from collections.abc import Callable
from contextlib import suppress
from typing import TypeVar

import numpy as np

from audit.common.errors import InputError
from unlearners import Records, Run

T = TypeVar("T")

_FEWEST = 17, 23
"""Of the two trials. Different primes, so that shares which a loop computes from them differ."""
_MORE = 513


def on_few_rows(attempt: Callable[[Records, Run], T], records: Records, trial: int) -> T | None:
    """On more rows, where the code needs them. A fault of its own is reported when it trains.

    Trials 0 and 1 have other seeds, and share no row unless one of them needs over half.
    """
    order = np.random.default_rng(0).permutation(len(records))[:: -1 if trial else 1]
    more = max(1, min(_MORE, len(records) // 2) - 1 + trial)
    for rows in sorted({min(_FEWEST[trial], more), more, len(records)}):
        with suppress(InputError):
            return attempt(records[np.sort(order[:rows])], Run(np.random.default_rng(trial + 1)))
    return None

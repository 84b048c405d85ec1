"""What tuning will make, for `plan` to price."""

from math import ceil, sqrt
from typing import Any

from audit.jobs.stand_ins import CANDIDATES
from audit.jobs.tuning import SCREENING_RUNS
from audit.planning.searches import Search
from audit.tuning.bench import DECOY_STEPS, STAGES
from audit.tuning.race import KEPT, RUNNERS_UP
from unlearners.methods.base.search_space import Range

_OTHERS = len(CANDIDATES) - len(STAGES[0])


def shared_models(step: int) -> int:
    """For screening; the originals, and each request's retrained ones; and both for the decoys."""
    steps = max(STAGES[-1]) + sum(STAGES[-1]) + _OTHERS + 1 + 2 * DECOY_STEPS
    return len(CANDIDATES) * SCREENING_RUNS + steps * step


def most_steps(search: Search, is_proven: bool) -> int:
    """Of all trials together. A proven method's end with the second stage."""
    totals = [0, *map(sum, STAGES[: 2 if is_proven else None])]
    stages = zip(KEPT, totals, totals[1:], strict=False)
    steps = sum(ceil(share * search.trials) * (end - first) for share, first, end in stages)
    if is_proven:
        return steps + 1
    early = search.trials + ceil(KEPT[1] * search.trials)
    return max(steps, early + (RUNNERS_UP + 1) * _OTHERS) + 1 + DECOY_STEPS


def typical(search: Search) -> dict[str, Any]:
    """The middle of the search space."""
    return {
        name: _middle(each) if isinstance(each, Range) else each[len(each) // 2]
        for name, each in search.space.items()
    }


def _middle(span: Range) -> float:
    middle = sqrt(span.low * span.high) if span.log else (span.low + span.high) / 2
    return round(middle) if span.is_whole else middle

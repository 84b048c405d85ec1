"""One model, tested on each person's own rows. The argument is in docs/certify.md."""

import numpy as np
from numpy.typing import NDArray
from scipy.stats import t

from attacks import Outputs, views
from attacks.scaling import RESOLUTION
from audit.verdicts.deterministic import match
from audit.verdicts.method import CLAIM_CONFIDENCE
from audit.verdicts.rank_test import SHADOW_RUNS
from reports.findings import PersonOutcome

Scores = NDArray[np.float64]

_RARE = 1 - CLAIM_CONFIDENCE
_SUREST_MARGIN = 5
"""A probability of 99.3%. Beyond it, one vote in a forest moves a margin by dozens."""
_SPILL_QUANTILE = 0.95
_ALIKE = 0.7
"""People whose scores correlate so much over seeds may owe their traces to one another."""
_PEOPLE_AT_ONCE = 512
_LEAST_CHANGE = 0.5
"""In the units of a match, which are larger than the change only where noise rivals it."""


def by_ranks(
    model: Outputs,
    references: Outputs,
    originals: Outputs,
    owners: NDArray[np.intp],
    confidence: float,
    *,
    is_class: bool = False,
) -> list[PersonOutcome]:
    """Finds anyone present in at most `1 - confidence` of the models of the references' law.

    Args:
        model: One model.
        references, originals: The last `SHADOW_RUNS` of each only fit the tests.
        owners: For each forgotten record, its person's number, from 0 without gaps.
        confidence: Over all people together.
        is_class: A class leaves one trace on all of its rows, which is nobody's own.
    """
    groups = model, references, originals
    (own,), without, within = (_by_person(_scores(each, "forget"), owners) for each in groups)
    gap = within[-SHADOW_RUNS:].mean(axis=0) - without[-SHADOW_RUNS:].mean(axis=0)
    if len(own) == 1:  # The originals then hold this person and nobody else.
        spill, trace = 0.0, gap
    else:
        spill = np.inf if is_class else _spill(references[-SHADOW_RUNS:], originals[-SHADOW_RUNS:])
        trace = (gap - spill).clip(min=0) / _alike(without[-SHADOW_RUNS:])
    alone = within - gap + trace
    centre, spread = without.mean(axis=0), _spread(without, within)
    runs, people = without.shape
    reach, far = (
        t.isf(chance, runs - 1) * np.sqrt(1 + 1 / runs) * spread
        for chance in (_RARE, _RARE / people)
    )
    outlying = np.maximum(_beyond_all(without, within, confidence), centre + far)
    present = np.maximum(outlying + spill, centre + trace / 2)
    absent = np.min([alone.min(axis=0), alone.mean(axis=0) - reach, centre + trace / 2], axis=0)
    can_clear = (trace > 0) & (np.median(without, axis=0) < absent)
    can_find = np.median(alone, axis=0) > present
    conditions: dict[PersonOutcome, NDArray[np.bool_]] = {
        "present": (own > present) & (gap > 0),
        "stands_out": own > outlying,
        "unseen": ~(can_clear & can_find),
        "absent": (centre - far < own) & (own < absent),
        "unclear": np.ones(people, bool),
    }
    outcomes = list(conditions)
    return [outcomes[first] for first in np.argmax(list(conditions.values()), axis=0)]


def by_distance(
    model: Outputs, retrained: Outputs, alone: Outputs, is_original: bool
) -> PersonOutcome:
    """For a deterministic learner. `alone` was trained with only this person put back."""
    if match(retrained[:1], retrained, alone).to_original < _LEAST_CHANGE:
        return "unseen"
    found = match(model, retrained, alone)
    if found.to_retrained <= found.tolerance:
        return "absent"
    return "present" if is_original or found.to_original <= found.tolerance else "unclear"


def _scores(models: Outputs, name: str) -> Scores:
    """[models, records]. A diverged model's are 0."""
    scores = views.scores.required(models, name).astype(np.float64)
    if name in models.labels:
        scores = scores.clip(-_SUREST_MARGIN, _SUREST_MARGIN)
    return np.nan_to_num(scores, nan=0, posinf=0, neginf=0)


def _by_person(scores: Scores, owners: NDArray[np.intp]) -> Scores:
    return np.stack([np.bincount(owners, model) for model in scores]) / np.bincount(owners)


def _spill(references: Outputs, originals: Outputs) -> float:
    """How far the request raises the score of someone who is not in it."""
    without, within = (_scores(each, "test").mean(axis=0) for each in (references, originals))
    return max(0.0, float(np.quantile(within - without, _SPILL_QUANTILE)))


def _alike(scores: Scores) -> NDArray[np.intp]:
    """For each person, how many of the people move with them, counting themselves."""
    standard = (scores - scores.mean(axis=0)) / scores.std(axis=0).clip(min=RESOLUTION)
    blocks = np.split(standard, range(_PEOPLE_AT_ONCE, standard.shape[1], _PEOPLE_AT_ONCE), axis=1)
    counts = [(block.T @ standard > _ALIKE * len(scores)).sum(axis=1) for block in blocks]
    return np.asarray(np.concatenate(counts).clip(min=1))


def _spread(*worlds: Scores) -> Scores:
    """A model that holds only some of the people may scatter as either world does."""
    return np.asarray(np.max([each.std(axis=0, ddof=1) for each in worlds], axis=0) + RESOLUTION)


def _beyond_all(without: Scores, within: Scores, confidence: float) -> Scores:
    """The score above which a person outranks enough references' most outlying people."""
    shadows = without[-SHADOW_RUNS:]
    centre, spread = shadows.mean(axis=0), _spread(shadows, within[-SHADOW_RUNS:])
    maxima = np.sort(((without[:-SHADOW_RUNS] - centre) / spread).max(axis=1))
    places = int((1 - confidence) * (len(maxima) + 1))
    return np.asarray(centre + spread * (maxima[-places] if places else np.inf) + RESOLUTION)

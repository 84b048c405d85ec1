"""Whose rows a model's contents are searched for, and whose it may hold."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from unlearners.learners.base import BaseLearner
from unlearners.learners.estimator import table_rows
from unlearners.records import Records
from unlearners.run import Run
from unlearners.training.lockstep import complete

_MOST_PEOPLE = 16


@dataclass(frozen=True, eq=False)
class Erasure:
    retain: Records
    requested: Records
    """Every row of the people who asked, now or earlier, in training or not."""
    trained: NDArray[np.bool_] | None = None
    """Which of the requested rows were training rows; all by default."""
    people: NDArray[np.int64] | None = None
    """The person of each requested row."""
    ids: tuple[str, ...] = ()
    """That person's id, or "" if some of their rows are retained."""
    validation: Records | None = None
    test: Records | None = None
    learner: BaseLearner | None = None
    earlier: NDArray[np.bool_] | None = None
    """Which of the requested rows were deleted before this request; none by default."""

    @cached_property
    def retrained(self) -> Any:
        """An estimator that never saw a requested row, and so shows what any model may hold."""
        if self.learner is None:
            return None
        task = self.learner.train(self.retain, Run(np.random.default_rng(0)))
        return complete([task])[0].estimator

    @cached_property
    def rows(self) -> NDArray[np.int64]:
        """Of an estimator's table: the retained ones, then the requested ones."""
        return np.concatenate([table_rows(self.retain), table_rows(self.requested)])

    @cached_property
    def held_out(self) -> NDArray[np.int64]:
        """Of an estimator's table: other people's, on which the user's own script may train."""
        rows = [table_rows(each) for each in (self.validation, self.test) if each]
        return np.setdiff1d(np.concatenate([self.rows[:0], *rows]), self.rows)

    @cached_property
    def subsets(self) -> list[NDArray[np.bool_]]:
        """Requested rows that a stale fit may have had: all, one side, one person, all but one."""
        everyone = np.ones(len(self.requested), dtype=bool)
        trained = everyone if self.trained is None else self.trained
        people = np.arange(len(everyone)) if self.people is None else self.people
        earlier = ~everyone if self.earlier is None else self.earlier
        groups = ~earlier, everyone, earlier
        masks = [mask for group in groups for mask in (group & trained, group, group & ~trained)]
        for group in ~earlier, earlier:
            each = [people == person for person in np.unique(people[group])[:_MOST_PEOPLE]]
            masks += [group & trained & mask for mask in (*each, *(~one for one in each))]
        return list({mask.tobytes(): mask for mask in masks if mask.any()}.values())

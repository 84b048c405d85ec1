"""Retraining on shorter schedules, so that a speed-up is not won against a wasteful baseline."""

from itertools import product
from math import ceil

from audit.designs.design import Design
from audit.execution.scheduler import Store
from audit.jobs.trials import schedule_trial
from audit.metrics.speed_up import Schedule, speed_up
from audit.scoring.model_outputs import course
from reports.findings import Baseline, Cost, SpeedUp
from unlearners import BaseLearner

_LENGTHS, _RATES = (1 / 8, 1 / 4, 1 / 2, 3 / 4), (1, 2)
"""As factors on the learner's own."""


def shorter_schedules(learner: BaseLearner) -> list[BaseLearner]:
    """The longest first."""
    schedules = {
        (ceil(share * learner.length), factor * learner.learning_rate)
        for share, factor in product(_LENGTHS, _RATES)
    }
    return [learner.rescheduled(*each) for each in sorted(schedules, reverse=True)]


def against_tuned_retraining(
    accuracy: float,
    cost: Cost,
    retrained: Baseline,
    store: Store,
    tried: list[BaseLearner] | None = None,
) -> Design[SpeedUp | None]:
    """Only a method that takes rounds has a speed-up, and only where retraining has a course."""
    if not (cost.rounds and retrained.course):
        return None
    learner = store.setup.learner
    tried = shorter_schedules(learner) if tried is None else tried
    jobs = [schedule_trial(store.setup, each) for each in tried]
    yield jobs
    courses = [retrained.course, *(course(store.cache[job.key]) for job in jobs)]
    schedules = [
        Schedule(each.length, each.learning_rate, points)
        for each, points in zip([learner, *tried], courses, strict=True)
    ]
    return speed_up(accuracy, cost, schedules, retrained.cost)

"""Retraining on shorter schedules, so that a speed-up is not won against a wasteful baseline."""

from itertools import product
from math import ceil

from audit.execution.scheduler import Store
from audit.jobs.trials import ScheduleTrial
from audit.metrics.speed_up import Schedule, speed_up
from audit.scoring.model_outputs import course
from reports.findings import Accuracy, Baseline, Cost, SpeedUp
from unlearners import Learner

_LENGTHS, _RATES = (1 / 8, 1 / 4, 1 / 2, 3 / 4), (1, 2)
"""As factors on the learner's own."""


def trials_for(learner: Learner) -> list[ScheduleTrial]:
    """The longest first; none for a central learner."""
    if not learner.federated:
        return []
    schedules = {
        (ceil(share * learner.length), factor * learner.learning_rate)
        for share, factor in product(_LENGTHS, _RATES)
    }
    return [
        ScheduleTrial(0, learner.rescheduled(*each)) for each in sorted(schedules, reverse=True)
    ]


def against_tuned_retraining(
    accuracy: Accuracy, cost: Cost, retrained: Baseline, store: Store, trials: list[ScheduleTrial]
) -> SpeedUp | None:
    """The trials must be in the cache."""
    learner = store.setup.learner
    schedules = [Schedule(learner.length, learner.learning_rate, retrained.course)]
    for trial in trials:
        points = course(store.cache[trial.key(store.setup)])
        schedules.append(Schedule(trial.learner.length, trial.learner.learning_rate, points))
    return speed_up(accuracy.retained_classes, cost, schedules, retrained.cost)

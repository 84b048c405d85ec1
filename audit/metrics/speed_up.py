"""A federated method's cost beside that of retraining to the same accuracy."""

from collections.abc import Sequence
from dataclasses import dataclass

from reports.findings import Checkpoint, Cost, SpeedUp


@dataclass(frozen=True)
class Schedule:
    """A way to retrain, and how its accuracy rose."""

    rounds: int
    learning_rate: float
    course: list[Checkpoint]


def speed_up(
    accuracy: float, cost: Cost, schedules: Sequence[Schedule], retraining: Cost
) -> SpeedUp | None:
    """Retraining gets every benefit: the best schedule in hindsight, stopped at its first success.

    The method pays for its whole run, the rounds in which it only gathers statistics included.
    Between two checkpoints, retraining is taken to succeed in the earliest round that it could.
    """
    points = [
        (point.retained_classes, before + 1, each)
        for each in schedules
        for before, point in zip([0, *(p.rounds for p in each.course)], each.course, strict=False)
    ]
    if not (points and cost.rounds and retraining.rounds):
        return None
    target = min(accuracy, max(reached for reached, _, _ in points))
    successes = ((rounds, each) for reached, rounds, each in points if reached >= target)
    rounds, schedule = min(successes, key=lambda pair: pair[0])
    return SpeedUp(
        accuracy=target,
        retraining_rounds=rounds,
        schedule_rounds=schedule.rounds,
        schedule_learning_rate=schedule.learning_rate,
        in_rounds=rounds / cost.rounds,
        in_seconds=retraining.seconds * rounds / retraining.rounds / cost.seconds,
    )

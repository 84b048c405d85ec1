"""The remark on a model that has hardly learnt anything, and so has little to forget."""

from reports.findings import Findings
from reports.text import utility

_LEAST_GAIN = 0.1
"""Of the way from guessing to no error at all."""
_LEAST_ERROR_GAIN = 0.05
_ENOUGH_TIMES = 3
"""Among very many classes, a model that is right this many times as often has learnt them."""


def barely_better(findings: Findings) -> str | None:
    """Of the certified file, or else of the retrained models."""
    task, guess = findings.task, findings.data.guess
    value = (findings.certificate or findings.retrained).utility[task.gate]
    if guess is None or value is None:
        return None
    metric = task.metric(task.gate)
    if metric.higher_is_better:
        is_sound = value >= min(guess + _LEAST_GAIN * (1 - guess), _ENOUGH_TIMES * guess)
    else:
        is_sound = value <= (1 - _LEAST_ERROR_GAIN) * guess
    if is_sound:
        return None
    whose = "this file" if findings.certificate else "the retrained models"
    rival = "guessing" if metric.higher_is_better else "always predicting the mean"
    title = "With each class counted alike, accuracy" if findings.data.classes else metric.title
    return (
        f"{title} is {utility.figure(metric, value)} for {whose}, and "
        f"{utility.figure(metric, guess)} for {rival}. What holds for such a model may not hold "
        "for one that has learnt more: check the label and the learner’s settings."
    )

"""A task's metrics in figures and in words."""

from dataclasses import dataclass

from reports.findings import Accuracy, Findings, Interval, Metric, TaskSummary
from reports.text import formats

ROWS = {
    "forget": "Forgotten rows",
    "retain": "Retained rows",
    "test": "Test rows",
    "forgotten_classes": "Forgotten classes",
    "retained_classes": "Retained classes",
}
"""The columns of metrics that differ only in their rows. Any other goes by its title."""


@dataclass(frozen=True)
class Words:
    """The defaults are those of accuracy."""

    noun: str = "accuracy"
    plural: str = "accuracies"
    gated_on: str = "the retained classes"
    lost: str = "Accuracy lost"
    worsened: str = "fallen"
    remaining: str = "the accuracy that is left"
    measure: str = ""
    """Opens the note of a table."""
    detail: str = (
        "Accuracy on classes is measured on test rows; on retained classes it is balanced. "
    )
    blind_spot: str = (
        "Accuracy counts only a model’s first choice. The attacks look deeper, at the score it "
        "gives to each class, and a model can answer like a retrained one while those scores give "
        "it away."
    )
    unseen: str = "its final answers"
    output: str = "score for every class"
    score: str = "margin"
    score_axis: str = "Log-odds of the true class"
    score_meaning: str = "The log-odds that a model gives to a row’s true class."
    fit: str = "how sure the models are of the forgotten rows’ true class"

    @property
    def title(self) -> str:
        return self.noun.capitalize()


ACCURACY = Words()


def words(task: TaskSummary) -> Words:
    if {metric.name for metric in task.metrics} == Accuracy.model_fields.keys():
        return ACCURACY
    gate = task.metric(task.gate)
    noun = "quality" if gate.higher_is_better else "error"
    better = "higher" if gate.higher_is_better else "lower"
    return Words(
        noun=noun,
        plural="measures of quality" if gate.higher_is_better else "errors",
        gated_on=f"the {column(gate).lower()}",
        lost="Quality lost" if gate.higher_is_better else "Error added",
        worsened="fallen" if gate.higher_is_better else "risen",
        remaining=f"the {noun}",
        measure=f"{gate.title}, and likewise on other rows; {better} is better. ",
        detail="",
        blind_spot=f"The {noun} is an average over rows. The attacks look at each row, and a model "
        "can match retraining’s average while single predictions give it away.",
        unseen=f"its average {noun}",
        output="predictions",
        score="score",
        score_axis=task.score,
        score_meaning=f"{task.score}. Higher means that the model fits the row better.",
        fit="how well the models fit the forgotten rows",
    )


def column(metric: Metric) -> str:
    return ROWS.get(metric.name, metric.title)


def scale(metric: Metric) -> int:
    return 100 if metric.is_share else 1


def figure(metric: Metric, value: float | None) -> str:
    if value is None:
        return formats.ABSENT
    return formats.percent(value) if metric.is_share else formats.significant(value)


def shown(task: TaskSummary, utility: dict[str, float | None], name: str) -> str:
    return figure(task.metric(name), utility[name])


def gate_title(task: TaskSummary) -> str:
    return words(task).title + (" (%)" if task.metric(task.gate).is_share else "")


def gated(task: TaskSummary, span: Interval) -> str:
    """Under `gate_title`."""
    return _interval(span, as_percent=task.metric(task.gate).is_share)


def loss_scale(task: TaskSummary) -> int:
    return 100 if task.gate_is_relative else scale(task.metric(task.gate))


def loss(task: TaskSummary, span: Interval) -> str:
    return _interval(span, as_percent=loss_scale(task) == 100)


def loss_units(task: TaskSummary) -> tuple[str, str]:
    """Short, and in full."""
    if task.gate_is_relative:
        return "%", "per cent of retraining’s"
    return ("points", "percentage points") if loss_scale(task) == 100 else ("units", "units")


def limit(findings: Findings) -> str:
    task, allowed = findings.task, findings.criteria.allowed_loss
    side = "under" if task.metric(task.gate).higher_is_better else "over"
    amount = formats.setting_percent(allowed) if loss_scale(task) == 100 else f"{allowed:g}"
    if not task.gate_is_relative:
        amount = f"{amount.removesuffix('%')} {loss_units(task)[1]}"
    return f"{amount} {side} retraining’s, on {words(task).gated_on.removeprefix('the ')}"


def file_loss(findings: Findings, span: Interval) -> str:
    task, said = findings.task, words(findings.task)
    allowed = formats.estimate(loss_scale(task) * findings.criteria.allowed_loss, 1)
    if task.gate_is_relative:
        return (
            f"The file’s {said.noun} on {said.gated_on} is {loss(task, span)} per cent worse than "
            f"retraining’s; {allowed} are allowed."
        )
    return (
        f"Beside retraining, the file loses {loss(task, span)} {loss_units(task)[0]} on "
        f"{said.gated_on}; {allowed} are allowed."
    )


def _interval(span: Interval, *, as_percent: bool) -> str:
    if as_percent:
        return formats.interval(span, as_percent=True)
    return formats.interval(span, places=formats.significant_places(span.value))

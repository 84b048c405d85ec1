"""What each method costs, in accuracy and in work."""

from reports.figures.course import accuracy_by_round
from reports.figures.trade_off import trade_off
from reports.findings import Baseline, Findings, MethodFindings, SpeedUp
from reports.sections import metrics
from reports.text import formats, utility, wording
from reports.text.ranking import contenders
from reports.typesetting.document import (
    Block,
    Cell,
    Column,
    Figure,
    Heading,
    Name,
    Paragraph,
    Table,
)


def blocks(findings: Findings) -> list[Block]:
    rounds = [*_speed_ups(findings), *_courses(findings)]
    return [
        Heading(f"{utility.words(findings.task).title} and cost", level=2),
        _utility_and_cost(findings),
        *_trade_off(findings),
        *([Heading("Federated rounds", level=2), *rounds] if rounds else []),
    ]


def _utility_and_cost(findings: Findings) -> Table:
    subjects: list[tuple[Name, Baseline | MethodFindings]] = [
        (Name("Original", "baseline"), findings.original),
        (Name("Retrained", "baseline"), findings.retrained),
        *((Name(method.name, wording.role(method)), method) for method in findings.methods),
    ]
    said = utility.words(findings.task)
    return metrics.table(
        [(name, _figures(subject, findings)) for name, subject in subjects],
        note=f"{said.measure}Means over runs. On the forgotten rows the aim is retraining’s "
        f"{said.noun}, which need not be zero. {said.detail}"
        "Cost is per model: training for the baselines, unlearning for the methods. "
        "Models trained together share their time.",
    )


def _trade_off(findings: Findings) -> list[Block]:
    contending = contenders(findings)
    if len(contending) < 3:
        return []
    rows: list[list[Cell]] = [
        [
            Name(method.name, method.verdict),
            wording.memory_distance(method),
            utility.gated(findings.task, method.gated_utility),
            wording.seconds(method),
        ]
        for method in contending
    ]
    said, gate = utility.words(findings.task), utility.gate_title(findings.task)
    columns = [Column("Method", 1, "left"), *map(Column, ("Memory distance", gate, "Seconds"))]
    note = (
        f"{said.title} is on {said.gated_on}. Seconds show their range over blocks of seeds; times "
        "within a factor of 1.5 count as alike. Methods that cannot be ranked are left out."
    )
    return [
        Heading("The trade-off", level=2),
        Paragraph(wording.trade_off(findings), introduces=True),
        Figure([trade_off(findings)], "Filled points are on the front, which is not a pass."),
        Table(columns, rows, note),
    ]


def _figures(subject: Baseline | MethodFindings, findings: Findings) -> dict[str, str]:
    cost = subject.cost
    spent = {
        "Seconds": cost.seconds,
        "Own training (s)": cost.training_seconds,
        "Rounds": cost.rounds,
        "Traffic (MB)": cost.megabytes,
    }
    return metrics.cells(findings.task, subject.utility) | metrics.shown(spent, formats.measurement)


def _speed_ups(findings: Findings) -> list[Block]:
    titles = "At accuracy", "Retraining’s rounds", "Speed-up in rounds", "Speed-up in time"
    rows: list[list[Cell]] = [
        [Name(method.name, method.verdict), *_speed_up(method.speed_up)]
        for method in findings.methods
        if method.speed_up
    ]
    note = (
        "Against the quickest retraining schedule tried, stopped as soon as it reaches this "
        "accuracy on the retained classes. Equal accuracy is not equal forgetting."
    )
    return (
        [Table([Column("Method", 1.4, "left"), *map(Column, titles)], rows, note)] if rows else []
    )


def _speed_up(found: SpeedUp) -> list[str]:
    ratios = (f"{formats.estimate(ratio, 1)}×" for ratio in (found.in_rounds, found.in_seconds))
    return [formats.percent(found.accuracy), f"{found.retraining_rounds:,}", *ratios]


def _courses(findings: Findings) -> list[Block]:
    pictures = accuracy_by_round(findings) if findings.learner.federated else []
    caption = "Accuracy after each round of unlearning, as the mean of the first few runs."
    return [Figure(pictures, caption)] if pictures else []

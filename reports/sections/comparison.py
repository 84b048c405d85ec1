"""The methods side by side: bounds, memory, accuracy and cost."""

from collections.abc import Sequence

from reports.figures.comparison import distances
from reports.figures.curves import epsilon_delta
from reports.findings import Assessment, Criteria, Findings, MethodFindings
from reports.sections import breakdown, cost, guarantees, individuals, matches, tuning
from reports.text import explanations, formats, utility, wording
from reports.text.ranking import attacked
from reports.typesetting.document import (
    Badge,
    Block,
    Cell,
    Column,
    Figure,
    Heading,
    Name,
    Paragraph,
    Table,
)

_METHOD = Column("Method", 2, "left")


def blocks(findings: Findings) -> list[Block]:
    tested = attacked(findings)
    return [
        Heading("Comparison of methods"),
        *matches.blocks(findings),
        *(_bounded(tested) if tested.methods else []),
        *guarantees.blocks(findings),
        *(_distance(tested) if tested.methods else []),
        *tuning.blocks(findings),
        *cost.blocks(findings),
        *breakdown.blocks(findings),
        *curves(findings.methods, findings.criteria),
        *(individuals.blocks(tested) if tested.methods else []),
    ]


def _bounded(findings: Findings) -> list[Block]:
    return [
        Heading("Bounds on ε", level=2),
        _bounds(findings),
        *_explained("At the ceiling.", explanations.ceiling(findings)),
        *_explained(
            f"Failing despite the right {utility.words(findings.task).noun}.",
            explanations.accuracy_misleads(findings),
        ),
        *_explained("The data, or only the request?", " ".join(explanations.memory(findings))),
    ]


def _explained(lead: str, text: str | None) -> list[Block]:
    return [Paragraph(text, lead)] if text else []


def _name(method: MethodFindings) -> Name:
    return Name(method.name, wording.role(method))


def _bounds(findings: Findings) -> Table:
    titles = "Runs", "Lower bound", "Ceiling", "Proven ε", "Against retraining", "Memory ε"
    rows: list[list[Cell]] = [
        [
            _name(method),
            Badge(method.verdict),
            f"{method.runs:,}",
            formats.lower(method.epsilon_lower),
            formats.lower(method.epsilon_ceiling),
            wording.proven(method),
            formats.lower(method.epsilon_against_retraining),
            formats.lower(method.memory.epsilon_lower) if method.memory else formats.ABSENT,
        ]
        for method in findings.methods
    ]
    return Table(
        [_METHOD, Column("Verdict", None, "left"), *map(Column, titles)],
        rows,
        note=f"Tolerance: {wording.criteria(findings)}. The lower bound decides. The last two "
        "columns are lower bounds too: against plain retraining, and against retrained models "
        "given the real request. A bound of 0 means that nothing was detected, not that nothing "
        "is there. A dash means no proof, no valid bound, or not run.",
    )


def _distance(findings: Findings) -> list[Block]:
    confidence = formats.setting_percent(findings.criteria.confidence)
    task, said = findings.task, utility.words(findings.task)
    lost = f"{said.lost} ({utility.loss_units(task)[0]})"
    titles = "Memory distance", "From plain retraining", lost, "Rank, or why none"
    rows: list[list[Cell]] = [
        [
            _name(method),
            wording.memory_distance(method),
            wording.distance(method),
            utility.loss(task, method.utility_loss),
            wording.rank(method, findings),
        ]
        for method in findings.methods
    ]
    return [
        Heading("Memory and ranks", level=2),
        Paragraph(
            "The memory distance grades how far a method’s average predictions on the forgotten "
            "rows lie from its own reference’s. The distance from plain retraining also counts "
            "what the method does to any model. Neither has a ceiling or decides a verdict. "
            f"{wording.leaders(findings)}",
            introduces=True,
        ),
        Figure([distances(findings)], f"Estimates with their {confidence} intervals."),
        Table(
            [_METHOD, *(Column(title, 1.5) for title in titles)],
            rows,
            note="Where intervals overlap the next figure decides, and a rank may be a range. "
            "A method that "
            f"stopped early or failed on {said.noun} is not ranked. There is no distance where the "
            "request left no trace to scale by, or runs were too few, not independent or "
            "diverged.",
        ),
    ]


def curves(methods: Sequence[Assessment], criteria: Criteria) -> list[Block]:
    caption = (
        "The lower bound on ε at other values of δ. Each dot refutes any smaller ε at its δ, at "
        "the stated confidence on its own; it does not establish a larger one. Where the two "
        "bounds agree, one line hides the other."
    )
    pictures = epsilon_delta(methods, criteria)
    return [Heading("The ε–δ curve", level=2), Figure(pictures, caption)] if pictures else []

"""An audit of outputs alone. What the sender declared stands apart from what was measured."""

from itertools import chain

from reports.findings import ScoreFindings, ScoreKind, Submission
from reports.sections import comparison, methods, metrics, procedure, summary
from reports.text import external_wording, formats, wording
from reports.text.verdicts import VERDICTS
from reports.typesetting.document import (
    Badge,
    Block,
    Callout,
    Cell,
    Column,
    Contents,
    Facts,
    Heading,
    Name,
    Paragraph,
    Table,
)

_SEEN: dict[ScoreKind, str] = {
    "logits": "logits",
    "probabilities": "predicted probabilities",
    "losses": "losses",
    "labels": "predicted classes",
    "scores": "scores",
}

_PARTS = {"forget": "forgotten", "retain": "retained", "test": "held-out"}

_VOID = Paragraph(external_wording.VOID, lead="No valid bound.")

_PAIRING = (
    "The models of each file were shuffled with the recorded seed, and each was paired with a "
    "retrained one; any surplus was left out. The originals were tested on their own, as the "
    "control, and taught no attack on the unlearned models."
)


def blocks(findings: ScoreFindings) -> list[Block]:
    has_bound = findings.methods[-1].has_bound
    return [
        *_opening(findings),
        Contents(),
        Heading("Results"),
        _bounds(findings) if has_bound else _VOID,
        *_accuracy(findings),
        *comparison.curves(findings.methods, findings.criteria),
        *(_evidence(findings) if has_bound else []),
        Heading("How the test was made"),
        Paragraph(f"{_PAIRING} {procedure.BETTING}"),
        Heading("Declared by the sender, and not checked", level=2),
        _declared(findings.submission),
        Heading("Set or found by the audit", level=2),
        _conditions(findings),
        *procedure.attacks_tried(findings.methods),
    ]


def _evidence(findings: ScoreFindings) -> list[Block]:
    sections = ((methods.heading(m), *methods.attack_results(m)) for m in findings.methods)
    return [Heading("Evidence"), *methods.guide(findings.criteria), *chain(*sections)]


def _opening(findings: ScoreFindings) -> list[Block]:
    sent, method = findings.submission, findings.methods[-1]
    question = (
        f"A sender gave the {_SEEN[sent.kind]} of unlearned and of retrained models on "
        f"{_records(sent)}. Can the two kinds of model be told apart? Attacks compared "
        f"{method.runs:,} of each."
    )
    covered = [
        "The outputs in the files whose hashes this report lists.",
        f"An attacker who sees those {_SEEN[sent.kind]} and nothing else.",
    ]
    not_covered = [
        "Which models made the outputs, and whether one of them is in use.",
        "Other records, richer outputs, the weights, and attacks that were not tried.",
        "Whether the models are still accurate enough, or a legal duty has been met.",
    ]
    return [
        Callout([external_wording.headline(findings)]),
        Paragraph(question, lead="What was asked."),
        Paragraph(external_wording.ORIGIN, lead="Taken on trust."),
        *_verdicts(findings),
        Paragraph(VERDICTS[method.verdict].step.format(formats.quoted(method.name)), "Next step."),
        summary.scope(covered, not_covered),
    ]


def _verdicts(findings: ScoreFindings) -> list[Block]:
    if not findings.methods[-1].has_bound:
        return [summary.verdict_table(findings.methods[-1:]), _VOID]
    return [
        summary.verdict_table(findings.methods),
        Paragraph(external_wording.control(findings)),
        *summary.bounds_picture(findings.methods, findings.criteria),
    ]


def _records(sent: Submission) -> str:
    parts = [formats.counted(n, f"{_PARTS[part]} record") for part, n in sent.records.items()]
    return formats.listed(parts)


def _bounds(findings: ScoreFindings) -> Table:
    columns = [Column("Method", 1.5, "left"), Column("Verdict", None, "left")]
    columns += map(Column, ("Runs", "Lower bound", "Ceiling", "Records exposed"))
    rows: list[list[Cell]] = [
        [
            Name(method.name, wording.role(method)),
            Badge(method.verdict),
            f"{method.runs:,}",
            formats.lower(method.epsilon_lower),
            formats.lower(method.epsilon_ceiling),
            wording.exposed(method),
            wording.distance(method),
        ]
        for method in findings.methods
    ]
    note = (
        f"Tolerance: {wording.criteria(findings)}. The lower bound decides; 0 means that nothing "
        "was detected, not that nothing is there. A record is exposed if its outputs alone tell "
        "the models apart; the others are not shown to be safe. Distance: 0 is retraining, 1 is no "
        "unlearning; it needs the control."
    )
    return Table([*columns, Column("Distance", 1.7)], rows, note)


def _accuracy(findings: ScoreFindings) -> list[Block]:
    if findings.retrained_accuracy.forget is None:
        return [Paragraph("These outputs and labels cannot give it.", lead="Accuracy.")]
    subjects = [
        (Name("Retrained", "baseline"), findings.retrained_accuracy),
        *((Name(m.name, wording.role(m)), m.accuracy) for m in findings.methods),
    ]
    note = (
        "Means over all models sent. On the forgotten rows the aim is retraining’s accuracy, which "
        "need not be zero. Accuracy decides no verdict here."
    )
    rows = [(name, metrics.sent_cells(each)) for name, each in subjects]
    return [Heading("Accuracy", level=2), metrics.table(rows, note)]


def _declared(sent: Submission) -> Facts:
    independent = "Every model comes from its own training run and seed."
    files = [
        (f"{file.role.capitalize()} models", f"{file.models:,}, in {formats.quoted(file.name)}")
        for file in sent.files
        if file.models
    ]
    return Facts(
        [
            *files,
            ("Records", _records(sent)),
            ("Independence", independent if sent.declared_independent else "Not declared."),
        ]
    )


def _conditions(findings: ScoreFindings) -> Facts:
    sent = findings.submission
    joined = "By id" if sent.joined_by_id else "By position; the same order is taken on trust"
    return Facts(
        [
            procedure.tolerance(findings),
            ("Read as", _SEEN[sent.kind].capitalize()),
            ("Records matched", joined),
            ("Seed of the shuffle", str(findings.criteria.seed)),
        ]
    )

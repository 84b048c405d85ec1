"""An audit of one training run by decoys."""

from reports.figures.decoys import bands
from reports.findings import DecoyFindings
from reports.sections import procedure, summary
from reports.text import explanations, external_wording, formats, wording
from reports.typesetting.document import (
    Badge,
    Block,
    Callout,
    Cell,
    Code,
    Column,
    Contents,
    Facts,
    Figure,
    Heading,
    Name,
    Paragraph,
    Table,
)

_CAPTION = (
    "The decoys, sorted by the model’s loss. With no memory, each band holds about the same share "
    "of decoys that were trained on. A slope either way gives them away."
)

_METHOD = (
    "A model that has forgotten the decoys does not depend on the coins, so nothing read from it "
    "can guess them better than chance. Fixed guesses, made from the order of the losses alone, "
    "bet on the coins. If the method met a given (ε, δ), their combined winnings would rarely be "
    "large; the lower bound is the largest ε that the winnings rule out at the stated confidence."
)

_ASSUMED = (
    "The model was trained on the decoys that came up heads and on no other decoy, under any "
    "label. Nothing else in its training depended on the coins. All of those decoys were then "
    "unlearned, and the losses come from that model, computed in the same way for every decoy."
)


def blocks(findings: DecoyFindings) -> list[Block]:
    seal = findings.seal
    conditions: list[tuple[str, Cell]] = [
        ("Sealed", f"{formats.moment(seal.created)}, by the planter’s clock"),
        ("Seal", Code(seal.sha256)),
        ("Decoys", f"{seal.pool:,}, of which {seal.trained_on:,} were drawn to be trained on"),
        procedure.tolerance(findings),
    ]
    return [
        *_opening(findings),
        Contents(),
        Heading("How the test was made"),
        Paragraph(_METHOD),
        _bounds(findings),
        Paragraph(_ASSUMED, lead="Assumed, and not checked."),
        Heading("Conditions in the seal", level=2),
        Facts(conditions),
        Paragraph(external_wording.seal(findings)),
        procedure.ATTACKS_HEADING,
        procedure.attack_kinds(tested=1, total=1),
    ]


def _opening(findings: DecoyFindings) -> list[Block]:
    method, seal = findings.methods[-1], findings.seal
    question = (
        f"{seal.pool:,} records were given a wrong label, to serve as decoys. Coin flips chose "
        f"{seal.trained_on:,} of them to be trained on and then unlearned. Can the model’s losses, "
        "which say how wrong it finds each label, still show which ones those were?"
    )
    verdicts = Table(
        summary.VERDICT_COLUMNS,
        [
            [Name(m.name, wording.role(m)), Badge(m.verdict), wording.texts(m.reasons)]
            for m in findings.methods
        ],
    )
    step = (
        "Do not rely on this method to remove what the model has memorised."
        if method.verdict == "failed"
        else "Do not cite this report as evidence that data was forgotten."
    )
    covered = ["This method in one training run, by its losses.", external_wording.DECOY_SCOPE]
    not_covered = [
        "Which model made the losses: they alone do not prove it.",
        "Real requests, the model’s accuracy, and attacks that were not tried.",
        "Whether a legal duty has been met.",
    ]
    return [
        Callout([external_wording.headline(findings)]),
        Paragraph(question, lead="What was asked."),
        verdicts,
        Paragraph(external_wording.decoy_control(findings)),
        Paragraph(explanations.epsilon(findings.criteria), lead="What ε (epsilon) means."),
        Figure([bands(findings)], _CAPTION),
        Paragraph(step, lead="Next step."),
        summary.scope(covered, not_covered),
    ]


def _bounds(findings: DecoyFindings) -> Table:
    rows: list[list[Cell]] = [
        [
            Name(method.name, wording.role(method)),
            *map(formats.lower, (method.epsilon_lower, method.epsilon_ceiling)),
        ]
        for method in findings.methods
    ]
    columns = [Column("Method", 2, "left"), Column("Worst-case ε, at least"), Column("Ceiling")]
    return Table(columns, rows, "A bound of 0 means that nothing was detected. It is no pass.")

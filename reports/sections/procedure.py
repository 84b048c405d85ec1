"""How the test was made, for the expert who will redo it."""

from collections.abc import Sequence

from reports.findings import Assessment, Findings, JudgedFindings
from reports.sections import matches
from reports.sections.methods import settings
from reports.sections.summary import request
from reports.text import formats, utility, wording
from reports.text.ranking import attacked
from reports.typesetting.document import (
    Block,
    Column,
    Facts,
    Heading,
    Name,
    Paragraph,
    Table,
    tabulated,
)

_RUNS = (
    "Every run trains its own original model and unlearns the request from it. Its partner is a "
    "model trained, from another seed, without the forgotten rows."
)

BETTING = (
    "Attacks fitted on earlier runs alone bet on which of the two is which. If the method met a "
    "given (ε, δ), their combined winnings would rarely grow large; the lower bound is the largest "
    "ε that the winnings rule out at the stated confidence. It remains valid when a test stops "
    "early."
)

_REFERENCES = (
    "Plain retraining is the model trained without the forgotten rows and left as it is. The "
    "empty-request reference is that model passed through the method with nothing to forget, so "
    "that side effects common to every request, such as added noise, do not count against the "
    "method. One of the two decides each verdict; the method’s section says which."
)

ATTACKS_HEADING = Heading("Attacks tried and not tried", level=2)

_UNTESTED = {
    "Attribute inference": "Deducing a hidden attribute of a person from the model",
    "Exfiltration": "Drawing training data out through the model’s interface",
    "Regurgitation": "The model repeating its training data",
    "Model inversion": "Deriving typical inputs from the model’s outputs",
    "Reconstruction": "Rebuilding particular training rows",
}


def blocks(findings: Findings) -> list[Block]:
    tested = attacked(findings).methods
    return [
        Heading("How the test was made"),
        *([Paragraph(f"{_RUNS} {BETTING}")] if tested else []),
        *([Paragraph(matches.WHY)] if len(tested) < len(findings.methods) else []),
        Paragraph(_REFERENCES, lead="Two references."),
        Heading("Conditions, fixed before the first run", level=2),
        Facts([*_subject(findings), *_criteria(findings)]),
        *attacks_tried(findings.methods, utility.words(findings.task)),
    ]


def attacks_tried(
    methods: Sequence[Assessment], said: utility.Words = utility.ACCURACY
) -> list[Block]:
    tested = sum(any(a.family == "membership" for a in m.attacks) for m in methods)
    return [ATTACKS_HEADING, *_attacks(methods, said), attack_kinds(tested, len(methods))]


def tolerance(findings: JudgedFindings) -> tuple[str, str]:
    return "Tolerance", f"{wording.criteria(findings)}. It is a choice, not a legal threshold."


def _subject(findings: Findings) -> list[tuple[str, str]]:
    data, learner = findings.data, findings.learner
    training = "federated" if learner.federated else "central"
    details = f": {settings(learner.settings)}" if learner.settings else ""
    asked = f"Forget {request(findings.request, most_names=100)}."
    classes = "" if data.classes is None else f", {data.classes:,} classes"
    size = "" if learner.parameters is None else f" with {learner.parameters:,} parameters"
    return [
        (
            "Data",
            f"{formats.quoted(data.name)}: {data.train_rows:,} training rows, "
            f"{data.test_rows:,} test rows{classes}",
        ),
        ("Request", " ".join([asked, *wording.request_remarks(findings.request)])),
        (
            "Model",
            f"{formats.quoted(learner.network)}{size}; {training} training{details}",
        ),
    ]


def _criteria(findings: Findings) -> list[tuple[str, str]]:
    criteria = findings.criteria
    stopping = "a method stops once it has failed" if criteria.stop_early else "no early stopping"
    rows = [
        tolerance(findings),
        (f"{utility.words(findings.task).title} limit", utility.limit(findings)),
    ]
    attacks = [
        (
            "Budget",
            f"{formats.counted(criteria.runs, 'unlearned model')} for each method and as many "
            f"retrained ones; {stopping}",
        ),
        ("Threat model", f"The attacker {wording.attacker(findings)}."),
    ]
    return rows + attacks if attacked(findings).methods else rows


def _attacks(methods: Sequence[Assessment], said: utility.Words) -> list[Block]:
    attacks = {attack.name: attack for method in methods for attack in method.attacks}
    columns = [Column("Attack", 1, "left"), Column("Family", None, "left")]
    rows = [
        (Name(name), attack.family, attack.description.replace("margin", said.score))
        for name, attack in attacks.items()
    ]
    return tabulated([*columns, Column("What it does", 3.5, "left")], rows)


def attack_kinds(tested: int, total: int) -> Table:
    """Membership inference was tried on `tested` of the `total` methods."""
    status = {0: "Not tested", total: "Tested"}.get(tested, f"Tested for {tested} of {total}")
    return Table(
        [
            Column("Kind of attack", 1, "left"),
            Column("Status", None, "left"),
            Column("Meaning", 3.5, "left"),
        ],
        [
            (Name("Membership inference"), status, "Telling whether given rows were trained on"),
            *((Name(kind), "Not tested", meaning) for kind, meaning in _UNTESTED.items()),
        ],
        note="The kinds of attack named in Opinion 28/2024 of the European Data Protection Board "
        "(EDPB), which concerns a model’s anonymity and is the nearest test standard. This audit "
        "has no attack of the last five kinds.",
    )

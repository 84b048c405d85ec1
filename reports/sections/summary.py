"""Page one, for a reader with no statistics."""

from collections import defaultdict
from collections.abc import Sequence

from reports.figures.comparison import bounds
from reports.findings import Assessment, Criteria, Findings, RequestSummary, Verdict
from reports.sections import matches
from reports.text import explanations, formats, tuning, utility, wording
from reports.text.ranking import attacked, candidates, ranks
from reports.typesetting.document import (
    Badge,
    Block,
    Bullets,
    Callout,
    Column,
    Figure,
    Name,
    Panels,
    Paragraph,
    Table,
)

VERDICT_COLUMNS = (
    Column("Method", 1, "left"),
    Column("Verdict", None, "left"),
    Column("Why", 4.6, "left"),
)

_MOST_ROWS = 5
_MOST_CHARACTERS = 1300


def blocks(findings: Findings) -> list[Block]:
    opening: list[Block] = [
        Callout(wording.headlines(findings)),
        Paragraph(_question(findings), lead="What was asked."),
        *request_remarks(findings),
        *verdicts(findings),
    ]
    closing: list[Block] = [
        Paragraph(" ".join(wording.next_steps(findings)), lead="Next step."),
        *recommendation(findings),
        scope(_covered(findings), _not_covered(findings)),
    ]
    if gives_reasons(findings):
        return [*opening, *picture(findings), *closing]
    # With many methods page one may overflow: let it be the picture that moves.
    return [*opening, *closing, *picture(findings)]


def recommendation(findings: Findings) -> list[Block]:
    """Defaults say too little of a method to recommend one."""
    if not tuning.tuned(findings):
        return []
    return [Paragraph(tuning.recommendation(findings), lead="Recommended.")]


def verdicts(findings: Findings) -> list[Block]:
    table = verdict_table(findings.methods) if gives_reasons(findings) else _grouped(findings)
    readings = explanations.control(findings), _reading(findings)
    return [table, *(Paragraph(text) for text in readings if text)]


def picture(findings: Findings) -> list[Block]:
    methods, criteria = attacked(findings).methods, findings.criteria
    return [*(bounds_picture(methods, criteria) if methods else []), *matches.picture(findings)]


def bounds_picture(methods: Sequence[Assessment], criteria: Criteria) -> list[Block]:
    caption = (
        "A method whose bar passes the dashed line fails. A short bar or none at all shows only "
        "that these attacks found little. Each bar holds with "
        f"{formats.setting_percent(criteria.confidence)} confidence."
    )
    return [
        Paragraph(explanations.epsilon(criteria), lead="What ε (epsilon) means."),
        Figure([bounds(methods, criteria.epsilon)], caption),
    ]


def scope(covered: Sequence[str], not_covered: Sequence[str]) -> Panels:
    return Panels(
        [
            ("What this covers", [Bullets(covered)]),
            ("What it does not cover", [Bullets(not_covered)]),
        ]
    )


def request_remarks(findings: Findings) -> list[Block]:
    remarks = " ".join(wording.request_remarks(findings.request))
    return [Paragraph(remarks, lead="Outside the test.")] if remarks else []


def gives_reasons(findings: Findings) -> bool:
    """Whether every method's reasons fit on page one. If not, its own section has them."""
    length = sum(len(wording.reasons(method)) + 6 * len(method.name) for method in findings.methods)
    return len(findings.methods) <= _MOST_ROWS and length <= _MOST_CHARACTERS


def request(asked: RequestSummary, most_names: int = 5) -> str:
    parts = [formats.counted(asked.rows, "training row")]
    if asked.people is not None:
        parts.append(f"of {formats.counted(asked.people, 'person', 'people')}")
    if asked.kind == "clients":
        parts.append("held by the clients named in the request")
    if 0 < len(asked.names) <= most_names:
        noun = "class" if len(asked.names) == 1 else "classes"
        parts.append(f"in {noun} {formats.listed([formats.quoted(n) for n in asked.names])}")
    elif asked.names:
        parts.append(f"in {len(asked.names):,} classes")
    return " ".join(parts)


def task(findings: Findings) -> str:
    kind = "federated model" if findings.learner.federated else "model"
    return (
        f"A {kind} trained on {formats.quoted(findings.data.name)} "
        f"({formats.counted(findings.data.train_rows, 'row')}) is to forget "
        f"{request(findings.request)}."
    )


def _question(findings: Findings) -> str:
    how = (
        "Attacks compared independently trained models of both kinds, up to "
        f"{findings.criteria.runs:,} of each for every method."
        if attacked(findings).methods
        else "The learner is deterministic, so the outputs of both were compared directly."
    )
    return (
        f"{task(findings)} After unlearning, can it still be told from a reference model that "
        f"never saw that data? {how}"
    )


def verdict_table(methods: Sequence[Assessment]) -> Table:
    return Table(
        VERDICT_COLUMNS,
        [
            [
                Name(method.name, wording.role(method)),
                Badge(method.verdict),
                wording.reasons(method),
            ]
            for method in methods
        ],
    )


def _grouped(findings: Findings) -> Table:
    groups: dict[tuple[Verdict, str], list[str]] = defaultdict(list)
    for method in findings.methods:
        name = wording.with_role(formats.quoted(method.name), method)
        groups[method.verdict, wording.causes(method)].append(name)
    return Table(
        [Column("Verdict", None, "left"), Column("Methods", 2, "left"), Column("Why", 1, "left")],
        [[Badge(verdict), ", ".join(names), why] for (verdict, why), names in groups.items()],
        note="“Evidence for each method” gives the reasons in full, with any remedy.",
    )


def _reading(findings: Findings) -> str:
    tested, unseen = candidates(findings), utility.words(findings.task).unseen
    remarks = {
        "{} scored like retraining on the forgotten rows and still failed: the attacks see more "
        f"of a model than {unseen}.": explanations.failed_despite_accuracy(findings),
        "Memory of the data was detected for {}.": list(filter(explanations.remembers, tested)),
        "For {}, the attacks may have seen only that a request was made.": list(
            filter(explanations.may_only_reveal, tested)
        ),
    }
    sentences = [
        remark.format(wording.names_or_count(methods))
        for remark, methods in remarks.items()
        if methods
    ]
    if ranks(findings):
        sentences.append(wording.leaders(findings))
    return " ".join(sentences)


def _covered(findings: Findings) -> list[str]:
    return [
        "These methods, with these settings, on this data and this request.",
        f"An attacker who {wording.attacker(findings)}."
        if attacked(findings).methods
        else "A model’s outputs on the forgotten rows and on samples of the others.",
    ]


def _not_covered(findings: Findings) -> list[str]:
    outputs_only = not wording.weights_were_attacked(findings)
    tried = "Attacks that were not tried" + (
        ", such as any on the weights." if outputs_only else "."
    )
    return [
        "The model in use, its backups and other copies of the data.",
        tried
        if attacked(findings).methods
        else "Attacks: small differences may still give rows away.",
        "Whether a legal duty has been met.",
    ]

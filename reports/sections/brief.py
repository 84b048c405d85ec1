"""The findings in brief, as the terminal shows them."""

from collections.abc import Sequence

from reports.findings import Assessment, DecoyFindings, DecoyMethod, Findings, ScoreFindings
from reports.sections import officer, replay
from reports.text import (
    explanations,
    external_wording,
    file_wording,
    formats,
    tuning,
    utility,
    wording,
)
from reports.text.ranking import attacked, front, ranks
from reports.typesetting.document import (
    Badge,
    Block,
    Callout,
    Cell,
    Column,
    Facts,
    Name,
    Paragraph,
    Table,
)

_METHOD, _VERDICT = Column("Method", 1, "left"), Column("Verdict", None, "left")


def of_methods(findings: Findings) -> list[Block]:
    remarks = [explanations.control(findings), *explanations.memory(findings)]
    if ranks(findings):
        remarks.append(wording.leaders(findings))
    if tuned := tuning.tuned(findings):
        remarks += [f"Tuned {method.name}: {tuning.settings(found)}." for method, found in tuned]
        remarks.append(f"Recommended. {tuning.recommendation(findings)}")
    tested = attacked(findings)
    return [
        Callout(wording.headlines(findings)),
        *([_matches(findings)] if len(tested.methods) < len(findings.methods) else []),
        *([_bounds(tested), _comparison(tested)] if tested.methods else []),
        Facts([(method.name, wording.reasons(method)) for method in findings.methods]),
        *map(Paragraph, [*remarks, *wording.request_remarks(findings.request)]),
    ]


def of_sent(findings: ScoreFindings | DecoyFindings, remarks: Sequence[str]) -> list[Block]:
    rows = [
        [*_judged(m), f"{m.runs:,}", *map(formats.lower, (m.epsilon_lower, m.epsilon_ceiling))]
        for m in findings.methods
    ]
    tested = findings.methods[-1]
    key = f"Tolerance: {wording.criteria(findings)}. The ceiling is the most that could be shown."
    return [
        Callout([external_wording.headline(findings)]),
        Table([_METHOD, _VERDICT, *map(Column, ("Runs", "ε ≥", "Ceiling"))], rows, key),
        Facts([(tested.name, wording.texts(tested.reasons))]),
        *map(Paragraph, remarks),
    ]


def of_file(findings: Findings) -> list[Block]:
    certificate, task = findings.certificate, findings.task
    assert certificate
    own, plain = (utility.shown(task, m.utility, "test") for m in (certificate, findings.retrained))
    more: list[tuple[str, Cell]] = [
        ("Receipt", file_wording.RECEIPTS[certificate.receipt]),
        (utility.words(task).title, f"{own} on test rows; retraining has {plain}."),
        *(("Outside the test", remark) for remark in wording.request_remarks(findings.request)),
    ]
    asked, done = file_wording.asked(findings), file_wording.done(findings, certificate)
    return officer.page_one(certificate, asked, done, [*replay.rows_on(certificate.replay), *more])


def _judged(method: Assessment | DecoyMethod) -> list[Cell]:
    return [Name(method.name, wording.role(method)), Badge(method.verdict)]


def _matches(findings: Findings) -> Table:
    task = findings.task
    rows = [
        [*_judged(m), *wording.match_figures(m.match), utility.shown(task, m.utility, "test")]
        for m in findings.methods
        if m.match
    ]
    key = (
        "The learner is deterministic, so ε is not measured. The figures are distances between "
        f"outputs; Test is the {utility.words(task).noun}."
    )
    return Table([_METHOD, _VERDICT, *map(Column, (*wording.MATCH_TITLES, "Test"))], rows, key)


def _bounds(findings: Findings) -> Table:
    rows = [
        [
            *_judged(method),
            *map(formats.lower, (method.epsilon_lower, method.epsilon_ceiling)),
            wording.proven(method),
            *(utility.shown(findings.task, method.utility, name) for name in ("forget", "test")),
        ]
        for method in findings.methods
    ]
    titles = "ε ≥", "Ceiling", "ε ≤", "Forget", "Test"
    return Table([_METHOD, _VERDICT, *map(Column, titles)], rows)


def _comparison(findings: Findings) -> Table:
    task, said, best = findings.task, utility.words(findings.task), front(findings)
    rows: list[list[Cell]] = [
        [
            Name(method.name + ("*" if method.name in best else "")),
            *(
                formats.estimate(each.value) if each else formats.ABSENT
                for each in (method.memory_distance, method.distance)
            ),
            utility.gated(task, method.gated_utility),
            formats.measurement(method.cost.seconds),
            str(ranks(findings).get(method.name, formats.ABSENT)),
        ]
        for method in findings.methods
    ]
    key = (
        f"Tolerance: {wording.criteria(findings)}. The ceiling is the most that these runs can "
        f"show; ε ≤ is by proof. Forget and Test are {said.plural}; {said.title} is on "
        f"{said.gated_on}. Memory is the distance from the method’s own reference, and Plain "
        "that from plain retraining; 1 is no unlearning. * is on the trade-off front."
    )
    titles = "Memory", "Plain", utility.gate_title(task), "Seconds", "Rank"
    return Table([_METHOD, *map(Column, titles)], rows, key)

"""The findings in brief, for the terminal."""

from collections.abc import Sequence

from rich import box
from rich.console import Group, RenderableType
from rich.table import Column, Table
from rich.text import Text

from reports.findings import (
    AnyFindings,
    Assessment,
    Certificate,
    DecoyFindings,
    DecoyMethod,
    Findings,
    ScoreFindings,
    Verdict,
)
from reports.text import explanations, external_wording, file_wording, formats, wording
from reports.text.ranking import attacked, front, ranks

_COLOURS: dict[Verdict, str] = {
    "failed": "bold red",
    "proven": "bold green",
    "passed": "bold cyan",
    "inconclusive": "bold yellow",
}


def headlines(findings: AnyFindings) -> list[str]:
    if not isinstance(findings, Findings):
        return [external_wording.headline(findings)]
    if findings.certificate:
        return [file_wording.HEADLINES[findings.certificate.verdict]]
    return list(wording.headlines(findings))


def summary(findings: AnyFindings) -> RenderableType:
    """The verdicts with their reasons, laid out for 80 columns or more."""
    premises = (_text(f"{lead} {text}") for lead, text in wording.premises(findings))
    return Group(_verdicts(findings), *premises)


def _verdicts(findings: AnyFindings) -> RenderableType:
    if not isinstance(findings, Findings):
        return _outside(findings)
    if findings.certificate:
        return _certificate(findings, findings.certificate)
    remarks = [explanations.control(findings), *explanations.memory(findings)]
    if ranks(findings):
        remarks.append(wording.closest(findings))
    tested = attacked(findings)
    return Group(
        *(_text(line, "bold") for line in wording.headlines(findings)),
        *(_matches(findings) if len(tested.methods) < len(findings.methods) else []),
        *(_bounds(tested) if tested.methods else []),
        Text(),
        _reasons(findings),
        Text(),
        *map(_text, [*remarks, *wording.request_remarks(findings.request)]),
    )


def _outside(findings: ScoreFindings | DecoyFindings) -> RenderableType:
    table = _columns(Column("Verdict", no_wrap=True), "Runs", "ε ≥", "Ceiling")
    for method in findings.methods:
        bounds = map(formats.lower, (method.epsilon_lower, method.epsilon_ceiling))
        table.add_row(_name(method), _verdict(method.verdict), f"{method.runs:,}", *bounds)
    tested = findings.methods[-1]
    key = f"Tolerance: {wording.criteria(findings)}. The ceiling is the most that could be shown."
    return Group(
        _text(external_wording.headline(findings), "bold"),
        table,
        _text(key, "dim"),
        Text(),
        _grid([(tested.name, _text(wording.texts(tested.reasons)))]),
        Text(),
        *map(_text, external_wording.remarks(findings)),
    )


def _certificate(findings: Findings, certificate: Certificate) -> RenderableType:
    method, accuracy = findings.methods[-1], certificate.accuracy
    rows = [
        ("File", _text(certificate.model_name)),
        ("SHA-256", _text(certificate.model_sha256)),
        ("Verdict", _verdict(certificate.verdict)),
        ("Why", _text(wording.texts(certificate.reasons))),
        *_placement(certificate),
        ("Receipt", _text(file_wording.RECEIPTS[certificate.receipt])),
        ("Stored rows", _text(file_wording.stored_rows(certificate))),
        (
            "Accuracy",
            _text(
                f"{formats.percent(accuracy.test)} on test rows; retraining has "
                f"{formats.percent(findings.retrained.accuracy.test)}."
            ),
        ),
        (
            "Its method",
            _text(
                f"{method.name}, judged apart from this file: {method.verdict}. "
                f"{wording.reasons(method)}"
            ),
        ),
        *(("Request", _text(remark)) for remark in wording.request_remarks(findings.request)),
        ("Next step", _text(file_wording.STEPS[certificate.verdict])),
    ]
    return Group(_text(file_wording.HEADLINES[certificate.verdict], "bold"), Text(), _grid(rows))


def _placement(certificate: Certificate) -> list[tuple[str, Text]]:
    tests = file_wording.rank_tests(certificate.ranks) if certificate.ranks else []
    lines = [_text(f"{test}? p = {chance}") for test, chance, _ in tests]
    return [("Ranks", Text("\n").join(lines))] if lines else []


def _bounds(findings: Findings) -> list[RenderableType]:
    key = (
        f"Tolerance: {wording.criteria(findings)}. The ceiling is the most that these runs can "
        "show; ε ≤ is by proof. Forget and Test are accuracies; Accuracy is on the retained "
        "classes. Distance: 0 is retraining, 1 is no unlearning. * is on the trade-off front."
    )
    return [_table(findings), _comparison(findings), _text(key, "dim")]


def _matches(findings: Findings) -> list[RenderableType]:
    table = _columns(Column("Verdict", no_wrap=True), *wording.MATCH_TITLES, "Test")
    for method in findings.methods:
        if method.match:
            figures = *wording.match_figures(method.match), formats.percent(method.accuracy.test)
            table.add_row(_name(method), _verdict(method.verdict), *figures)
    key = (
        "The learner is deterministic, so ε is not measured. The figures are distances between "
        "outputs; Test is an accuracy."
    )
    return [table, _text(key, "dim")]


def _verdict(verdict: Verdict) -> Text:
    return Text(verdict, _COLOURS[verdict])


def _text(words: str, style: str = "") -> Text:
    """Neither rich's markup nor the terminal's control codes can act through this."""
    return Text(formats.escaped(words), style)


def _name(method: Assessment | DecoyMethod) -> Text:
    role = wording.role(method)
    return _text(method.name, "bold").append(f" ({role})" if role else "", "not bold")


def _columns(*columns: Column | str) -> Table:
    return Table(
        Column("Method", overflow="fold"),
        *(Column(c, justify="right", no_wrap=True) if isinstance(c, str) else c for c in columns),
        box=box.SIMPLE_HEAD,
        pad_edge=False,
        collapse_padding=True,
    )


def _comparison(findings: Findings) -> Table:
    table, best = _columns("Distance", "Accuracy (%)", "Seconds", "Rank"), front(findings)
    for method in findings.methods:
        table.add_row(
            _text(method.name + ("*" if method.name in best else ""), "bold"),
            wording.distance(method),
            formats.interval(method.retained_accuracy, as_percent=True),
            formats.measurement(method.cost.seconds),
            str(ranks(findings).get(method.name, formats.ABSENT)),
        )
    return table


def _table(findings: Findings) -> Table:
    titles = "ε ≥", "Ceiling", "ε ≤", "Forget", "Test"
    table = _columns(Column("Verdict", no_wrap=True), *titles)
    for method in findings.methods:
        table.add_row(
            _name(method),
            _verdict(method.verdict),
            formats.lower(method.epsilon_lower),
            formats.lower(method.epsilon_ceiling),
            wording.proven(method),
            formats.percent(method.accuracy.forget),
            formats.percent(method.accuracy.test),
        )
    return table


def _reasons(findings: Findings) -> Table:
    return _grid([(method.name, _text(wording.reasons(method))) for method in findings.methods])


def _grid(rows: Sequence[tuple[str, Text]]) -> Table:
    grid = Table.grid(
        Column(max_width=20, overflow="fold"), Column(overflow="fold"), padding=(0, 2)
    )
    for term, text in rows:
        grid.add_row(_text(term, "bold"), text)
    return grid

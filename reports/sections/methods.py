"""The evidence for each method."""

import json
from collections.abc import Mapping

from pydantic import JsonValue

from reports.figures.channels import channel_scores
from reports.figures.evidence import evidence, strongest
from reports.findings import (
    Assessment,
    AttackFindings,
    Criteria,
    Diagnostics,
    Findings,
    Membership,
    MethodFindings,
)
from reports.sections.summary import gives_reasons
from reports.text import formats, utility, wording
from reports.text.ranking import attacked
from reports.typesetting.document import (
    Badge,
    Block,
    Bullets,
    Column,
    Figure,
    Heading,
    Panels,
    Paragraph,
    tabulated,
)

_FIGURES = (
    "Panel a shows how the strongest attack scored whole models once it had earlier runs to learn "
    "from: two separate heaps mean that it tells them apart. Panel b shows {fit}. "
    "Panel c shows attacks on single rows, pooled over rows and "
    "runs, and names the one that finds most at 1% false positives."
)

_TABLES = (
    "ε and the advantage, with its upper bound, are for telling whole models from the reference. "
    "An attack’s own ε does not pay for the choice among attacks, so it can exceed the deciding "
    "bound. AUC and the true-positive rate (TPR) at 1% false positives (FPR) are for telling "
    "single rows from plain retraining’s, where the attack can do that. Brackets hold "
    "{confidence} intervals."
)

_RECORDS = {"forget": "Forgotten", "retain": "Retained", "test": "Test"}

_NEARER = {
    "retrained": "Nearer to retrained models than to the originals.",
    "original": "Nearer to the originals than to retrained models.",
    "undecided": "Not clearly nearer to retrained or to original models.",
}


def blocks(findings: Findings) -> list[Block]:
    return [
        Heading("Evidence for each method"),
        *(
            guide(findings.criteria, utility.words(findings.task))
            if attacked(findings).methods
            else []
        ),
        *(block for method in findings.methods for block in _method(method, findings)),
    ]


def guide(criteria: Criteria, said: utility.Words = utility.ACCURACY) -> list[Block]:
    confidence = formats.setting_percent(criteria.confidence)
    return [
        Paragraph(_FIGURES.format(fit=said.fit), lead="The figures."),
        Paragraph(_TABLES.format(confidence=confidence), lead="The tables."),
    ]


def settings(values: Mapping[str, JsonValue]) -> str:
    pairs = (f"{name} = {json.dumps(value, ensure_ascii=False)}" for name, value in values.items())
    return ", ".join(pairs)


def heading(method: Assessment) -> Heading:
    return Heading(wording.with_role(method.name, method), level=2, badge=Badge(method.verdict))


def attack_results(method: Assessment, said: utility.Words = utility.ACCURACY) -> list[Block]:
    name = formats.quoted(method.name)
    shifts = _shifts(method.diagnostics) if method.diagnostics else []
    return [
        Figure([evidence(method, said)], _caption(method)),
        *_attacks(method),
        Panels(
            [
                (
                    f"Outputs of {name} against plain retraining’s",
                    shifts or [Paragraph("Not measured.")],
                ),
                ("Other measures", [Bullets(_other_measures(method))]),
            ]
        ),
    ]


def _method(method: MethodFindings, findings: Findings) -> list[Block]:
    has_figure = method.has_bound
    why = Paragraph(wording.reasons(method), lead="Why.", introduces=has_figure)
    return [
        heading(method),
        Paragraph(_introduction(method), introduces=has_figure),
        *([] if gives_reasons(findings) else [why]),
        *(attack_results(method, utility.words(findings.task)) if has_figure else []),
        *_channels(method),
    ]


def _introduction(method: MethodFindings) -> str:
    sentences = [method.description.removesuffix(".") + "."] if method.description else []
    if method.settings:
        sentences.append(f"Settings: {settings(method.settings)}.")
    diverged = f", of which {method.diverged_runs:,} diverged" if method.diverged_runs else ""
    sentences.append(f"Runs: {method.runs:,}{diverged}.")
    sentences.append(f"Reference: {wording.REFERENCES[method.reference]}.")
    return " ".join([*sentences, f"Proven guarantee: {wording.guarantee(method)}."])


def _caption(method: Assessment) -> str:
    caption = f"What the attacks saw of {formats.quoted(method.name)}."
    attack = strongest(method)
    return f"{caption} Panel a shows {formats.quoted(attack.name)}." if attack else caption


def _attacks(method: Assessment) -> list[Block]:
    columns = [
        Column(f"Attack on {formats.quoted(method.name)}", 2, "left"),
        Column("ε at least", 0.8),
        Column("Advantage", 0.9),
        Column("At most", 0.7),
        Column("AUC", 1.6),
        Column("TPR at 1% FPR (%)", 1.7),
    ]
    models = {attack.name: _on_models(attack) for attack in method.attacks}
    membership = method.diagnostics.membership if method.diagnostics else []
    rows = {attack.name: _on_rows(attack) for attack in membership}
    dash = [formats.ABSENT]
    cells = [
        [name, *models.get(name, dash * 3), *rows.get(name, dash * 2)] for name in models | rows
    ]
    return tabulated(columns, cells)


def _on_models(attack: AttackFindings) -> list[str]:
    return [
        formats.lower(attack.epsilon_lower),
        formats.estimate(attack.advantage),
        formats.upper(attack.advantage_upper),
    ]


def _on_rows(attack: Membership) -> list[str]:
    rate = formats.interval(attack.tpr_at_1_percent_fpr, as_percent=True)
    return [formats.interval(attack.auc), rate]


def _field_measures(diagnostics: Diagnostics) -> list[str]:
    own = formats.estimate(diagnostics.forgetting_quality, places=3)
    perfect = formats.estimate(diagnostics.forgetting_quality_retraining, places=3)
    return [
        *([_NEARER[diagnostics.nearer]] if diagnostics.nearer else []),
        f"NeurIPS score F: {own}; retraining itself scores {perfect}.",
    ]


def _other_measures(method: Assessment) -> list[str]:
    measures = [
        *(_field_measures(method.diagnostics) if method.diagnostics else []),
        f"Clopper-Pearson bound: ε ≥ {formats.lower(method.epsilon_clopper_pearson)}.",
    ]
    if method.epsilon_gaussian:
        measures.append(
            f"If scores are Gaussian, ε is about {formats.interval(method.epsilon_gaussian)}: "
            "an estimate, not a bound."
        )
    return measures


def _channels(method: MethodFindings) -> list[Block]:
    if not (method.channels and method.channels.scores):
        return []
    caption = (
        f"The scores that {formats.quoted(method.name)} gave to one model’s channels, for the "
        "first forgotten class."
    )
    return [Figure([channel_scores(method.channels)], caption)]


def _shifts(diagnostics: Diagnostics) -> list[Block]:
    titles = "Found to differ", "KLoM", "Retraining’s KLoM"
    rows = [
        [
            _RECORDS[shift.records],
            formats.percent(shift.differing),
            formats.estimate(shift.klom),
            formats.estimate(shift.klom_retraining),
        ]
        for shift in diagnostics.shifts
    ]
    return tabulated([Column("Rows", 1, "left"), *(Column(title, None) for title in titles)], rows)

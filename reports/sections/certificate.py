"""One model file: its page one, and the tests behind its verdict."""

from reports.figures.placement import placement
from reports.findings import Certificate, Findings, Ranks
from reports.sections import matches, metrics, officer, replay, summary
from reports.text import file_wording, formats, utility
from reports.typesetting.document import (
    Block,
    Column,
    Contents,
    Figure,
    Heading,
    Name,
    Paragraph,
    Table,
)


def sections(findings: Findings) -> list[Block]:
    judged = findings.certificate
    assert judged
    return [*_opening(findings, judged), Contents(), *_tests(findings, judged)]


def _covered(findings: Findings) -> list[str]:
    return [
        "The one file with this SHA-256, on this data and this request.",
        f"Its outputs, its {utility.words(findings.task).noun}, and rows stored in it as such.",
        "The stated method, tried on other models that were trained for the audit.",
    ]


def _opening(findings: Findings, certificate: Certificate) -> list[Block]:
    """Where page one overflows, let it be the picture that moves."""
    asked, done = file_wording.asked(findings), file_wording.done(findings, certificate)
    return [
        *officer.page_one(certificate, asked, done, replay.rows_on(certificate.replay)),
        *summary.request_remarks(findings),
        summary.scope(_covered(findings), _not_covered(certificate)),
        *_picture(certificate),
    ]


def _tests(findings: Findings, certificate: Certificate) -> list[Block]:
    method = formats.quoted(findings.methods[-1].name)
    return [
        Heading("Tests of the file"),
        *(_ranks(certificate.ranks, findings) if certificate.ranks else []),
        *(_match(certificate) if certificate.match else []),
        *_people(findings, certificate),
        Heading("Receipt and stored rows", level=2),
        Paragraph(file_wording.RECEIPTS[certificate.receipt], lead="Receipt."),
        Paragraph(file_wording.stored_rows(certificate), lead="Stored rows."),
        Heading(utility.words(findings.task).title, level=2),
        _utility(findings, certificate),
        Heading("The audit of its method"),
        Paragraph(
            f"This and the next two sections are about {method}, not the file: their models were "
            "trained for the audit. A method can pass while one file made with it fails.",
            introduces=True,
        ),
        *summary.verdicts(findings),
        *summary.picture(findings),
    ]


def _picture(certificate: Certificate) -> list[Block]:
    if certificate.match:
        return [matches.figure(["This file"], [certificate.match])]
    if not certificate.ranks:
        return []
    caption = (
        "Each dot is a model trained for this audit, and the line is this file. A file that has "
        "forgotten should lie among the upper dots and to the left of the lower ones. Where the "
        "two rows overlap, the score cannot tell."
    )
    return [Figure([placement(certificate.ranks)], caption)]


def _not_covered(certificate: Certificate) -> list[str]:
    people = certificate.people
    missed = "Anyone who was not cleared: the file may still hold them."
    has_receipt = certificate.receipt in ("matches", "needs_replay")
    origin = "the operator is trusted" if has_receipt else "no receipt shows it"
    return [
        *([] if people and people.are_all_cleared else [missed]),
        f"How the file was really made: {origin}.",
        "Other files, backups and copies of the data; attacks that were not tried.",
        "Whether a legal duty has been met.",
    ]


def _ranks(ranks: Ranks, findings: Findings) -> list[Block]:
    introduction = (
        "One score of a model’s outputs on the forgotten rows was fitted on other runs. The file’s "
        f"score was then ranked among those of {len(ranks.reference_scores):,} reference models "
        f"and {len(ranks.original_scores):,} original ones. To pass, it must not stand out among "
        "the references, and must stand out among the originals."
    )
    columns = [
        Column("Test", 1.3, "left"),
        Column("p-value", None),
        Column("Its error rate: at most this is the chance that…", 2.6, "left"),
    ]
    note = (
        "Each p-value holds on its own, and is rounded up. A small one answers yes to its test; a "
        "large one does not show the opposite."
    )
    found = f"ε ≥ {formats.lower(ranks.epsilon_lower)}" if ranks.epsilon_lower else "no ε above 0"
    bound = (
        f"The file’s rank alone shows {found}, at "
        f"{formats.setting_percent(findings.criteria.confidence)} confidence, if the file comes "
        "from the stated recipe. With this many references a rank can show at most "
        f"{formats.lower(ranks.epsilon_ceiling)}. It cannot show that ε is small."
    )
    if position := ranks.position:
        bound += (
            " With its scores put on the scale that the held-out rows set, it lies at "
            f"{formats.estimate(position.value)} ± {formats.estimate(position.error)}, where the "
            "references lie at 0 and the originals at 1."
        )
    rows = [(Name(test), p, error) for test, p, error in file_wording.rank_tests(ranks)]
    return [
        Heading("Ranks", level=2),
        Paragraph(introduction, introduces=True),
        Table(columns, rows, note),
        Paragraph(bound),
    ]


def _people(findings: Findings, certificate: Certificate) -> list[Block]:
    if (outcomes := certificate.outcomes) is None:
        return []
    how = (
        "The file was compared with a retrained model, and with one that was trained with this "
        "person alone put back."
        if certificate.match
        else "The file’s score on each person’s own rows was set against those of the reference "
        "and the original models. A reference model is found to hold anyone at all in at most "
        f"{formats.setting_percent(round(1 - findings.criteria.confidence, 12))} of cases."
    )
    note = "Nobody is cleared while anything speaks against the file. A proof needs no trace."
    rows = [
        (text, f"{outcomes[each]:,}")
        for each, text in file_wording.OUTCOMES.items()
        if each in outcomes
    ]
    return [
        Heading("Person by person", level=2),
        Paragraph(how, introduces=True),
        Table([Column("The person’s own test", 1, "left"), Column("People", None)], rows, note),
    ]


def _match(certificate: Certificate) -> list[Block]:
    rows = (
        [(Name("This file"), certificate.verdict, certificate.match)] if certificate.match else []
    )
    return [Heading("Distances", level=2), Paragraph(matches.WHY), matches.table(rows)]


def _utility(findings: Findings, certificate: Certificate) -> Table:
    subjects = [
        (Name("This file"), certificate.utility),
        (Name("Original", "mean"), findings.original.utility),
        (Name("Retrained", "mean"), findings.retrained.utility),
    ]
    said = utility.words(findings.task)
    note = (
        f"{said.measure}{utility.file_loss(findings, certificate.utility_loss)} "
        f"On the forgotten rows the aim is retraining’s {said.noun}, which need not be zero."
    )
    return metrics.table(
        [(name, metrics.cells(findings.task, each)) for name, each in subjects], note
    )

"""A file that a replay decides: the officer's page one, and how the replay was run."""

from collections.abc import Mapping

from reports.findings import Replay, ReplayFindings
from reports.sections import attempts, officer, provenance
from reports.text import formats, person_wording, replay_wording, wording
from reports.typesetting.document import Block, Callout, Cell, Code, Facts, Heading, Paragraph

_LIMITS = {
    "One file.": "Nothing here shows that it is the file in use. Earlier models, backups, logs and "
    "copies of the data are out of sight, and whoever holds an earlier model can compare the two.",
    "Only its origin.": "Its accuracy was not judged. It may still predict something of a person "
    "from others who resemble them.",
    "The operator is trusted": "to give the real table and code. Confinement finds mistakes, not "
    "deceit. Whoever has the data can repeat the replay with “unlearn-audit verify --replay”.",
    "This is no legal finding.": "It may serve as evidence on a request under Article 17 GDPR, but "
    "it is not a certification under Article 42.",
}


def brief(findings: ReplayFindings) -> list[Block]:
    judged = findings.certificate
    more = rows_on(judged.replay)
    _, facts = officer.page_one(judged, _asked(findings), replay_wording.done(judged.replay), more)
    assert isinstance(facts, Facts)
    return [
        Callout([replay_wording.headline(judged)]),
        Facts([*facts.rows[:-1], ("Next step", replay_wording.next_step(judged))]),
        *map(Paragraph, wording.request_remarks(findings.request.model_copy(update=_COUNTED))),
        Paragraph("", lead="A proof by replay has four premises.", introduces=True),
        *(Paragraph(text, lead) for lead, text in replay_wording.premises(judged.replay)),
    ]


_COUNTED = {"not_found": 0, "only_held_out": 0, "deleted_earlier": 0, "deleted_not_found": 0}
"""The result by people already accounts for these."""


def blocks(findings: ReplayFindings) -> list[Block]:
    replay = findings.certificate.replay
    call, seed = replay.call, replay.call.seed
    threads = formats.counted(call.threads, "thread") if call.threads else "the usual threads"
    rows: list[tuple[str, Cell]] = [
        ("Learner", findings.learner.network),
        (
            "Rows",
            f"{replay.train_rows:,} of {findings.data.name}: {replay_wording.ROWS[call.rows]}",
        ),
        ("Seed", "The code’s own" if seed is None else f"{seed}, unless the code sets its own"),
        ("Run on", f"{findings.provenance.device}, with {threads}"),
        ("Trainings", f"{replay.trainings:,}"),
        ("Compared", f"{replay.fields:,} arrays and values, to the last bit"),
    ]
    if findings.request.names and findings.learner.parameters:
        rows.insert(2, ("Classes", "The network keeps an output for each forgotten class."))
    return [*brief(findings), Heading("The replay"), Facts(rows)]


def rows_on(replay: Replay | None) -> list[tuple[str, Cell]]:
    """For page one of any certificate whose file did not replay."""
    difference = replay_wording.difference(replay) if replay else None
    return [("The replay", difference)] if difference else []


def closing(findings: ReplayFindings, attachments: Mapping[str, bytes]) -> list[Block]:
    files = {"Data": findings.data.sha256, **findings.certificate.replay.declared_files}
    return [
        Heading("Limits"),
        *(Paragraph(text, lead) for lead, text in _LIMITS.items()),
        *provenance.blocks(findings, [(n, Code(each)) for n, each in files.items()], attachments),
        *attempts.blocks(findings.provenance),
    ]


def _asked(findings: ReplayFindings) -> str:
    judged, request = findings.certificate, findings.request
    earlier = judged.replay.earlier_people
    count = judged.people.requested - earlier
    who = formats.counted(count, "row") if request.people is None else person_wording.people(count)
    if request.names:
        who += f" of the class {formats.listed([formats.quoted(n) for n in request.names])}"
    return f"{who}." + (f" Also checked again: {earlier:,} who asked earlier." if earlier else "")

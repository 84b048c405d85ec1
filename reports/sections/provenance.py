"""What ties the report to one plan, one data set and one version of the code."""

import re
from collections.abc import Mapping
from hashlib import sha256

from reports.findings import AnyFindings, Provenance
from reports.text import formats
from reports.typesetting.document import Block, Cell, Code, Facts, Heading, Paragraph


def blocks(
    findings: AnyFindings, inputs: list[tuple[str, Cell]], attachments: Mapping[str, bytes]
) -> list[Block]:
    record = findings.provenance
    hashes = [*inputs, ("Plan", Code(record.plan_sha256))]
    checking = (
        "The command “unlearn-audit verify” takes this PDF alone, recomputes the bounds for the "
        f"request and the verdicts under procedure {record.procedure}, and lists what it cannot "
        "establish. These pages look the same signed or unsigned: to check a signature, give it "
        "the signer’s certificate, obtained apart from this file."
    )
    return [
        Heading("Provenance"),
        Facts(rows(record, hashes, attachments)),
        Paragraph(_notes(findings, attachments)),
        Paragraph(checking, lead="How to verify."),
    ]


def rows(
    record: Provenance, inputs: list[tuple[str, Cell]], attachments: Mapping[str, bytes]
) -> list[tuple[str, Cell]]:
    from reports.typesetting.typesetter import typesetter_sha256  # Too slow for the terminal.

    return [
        ("Created", formats.moment(record.created)),
        ("Versions", ", ".join(f"{name} {version}" for name, version in record.versions.items())),
        *inputs,
        ("Code", Code(record.code_sha256)),
        ("Typesetter", Code(typesetter_sha256())),
        *((name, Code(sha256(content).hexdigest())) for name, content in attachments.items()),
    ]


def _notes(findings: AnyFindings, attachments: Mapping[str, bytes]) -> str:
    from reports.typesetting.fonts import drawable

    notes = [
        "Hashes are SHA-256. The plan covers everything that decides the result. The outputs of "
        "models on single records are private and are not part of this report."
    ]
    if findings.provenance.history:
        notes.append(
            "The hashes of the data, the private outputs and the plan are keyed (HMAC), so that "
            "they reveal nothing without the key, which stays with the audit’s operator."
        )
    if attachments:
        notes.append("The files that end the table are attached to this PDF.")
    if "[U+" in drawable(re.sub("[ -~]+", " ", findings.model_dump_json())):
        notes.append("A character that cannot be typeset is printed as its code point: [U+…].")
    return " ".join(notes)

"""What went into an audit, as rows of its provenance."""

from reports.findings import Findings, SentFile
from reports.typesetting.document import Cell, Code


def sent(files: list[SentFile]) -> list[tuple[str, Cell]]:
    return [(f"{file.role.capitalize()}: {file.name}", Code(file.sha256)) for file in files]


def trained(findings: Findings) -> list[tuple[str, Cell]]:
    record, judged = findings.provenance, findings.certificate
    return [
        ("Seed", str(findings.criteria.seed)),
        ("Device and precision", f"{record.device}, {record.precision}"),
        *([("Model file", Code(judged.model_sha256))] if judged else []),
        ("Data", Code(findings.data.sha256)),
        ("Private outputs", Code(record.outputs_sha256)),
    ]

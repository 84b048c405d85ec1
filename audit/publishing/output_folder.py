"""The output folder: the report, the findings and the evidence. Safe to hand to an outsider."""

from itertools import count
from pathlib import Path

from audit.common.errors import AGAIN, Interrupted
from audit.storage.files import ORDINARY, write_whole
from audit.verdicts.evidence import Evidence
from reports.exports import comparison_csv, comparison_latex, tuned_toml
from reports.file_names import EVIDENCE, FINDINGS, RECORDS, REPORT, TUNED
from reports.findings import AnyFindings, Findings
from reports.pdf import render_pdf

_TABLES = {"comparison.csv": comparison_csv, "comparison.tex": comparison_latex, TUNED: tuned_toml}


def write(out: Path, findings: AnyFindings, evidence: Evidence | None = None) -> None:
    """Earlier results in the folder are kept, under `earlier/1`, `earlier/2` and so on."""
    attachments = {FINDINGS: findings.model_dump_json(indent=1).encode()}
    if evidence:
        attachments[EVIDENCE] = evidence.model_dump_json().encode()
    publish(out, findings, attachments)


def publish(out: Path, findings: AnyFindings, attachments: dict[str, bytes]) -> None:
    """The records go first, so that `report` can finish what a failed rendering left."""
    try:
        _shelve(out, [REPORT, *RECORDS, *_TABLES])
        for name, content in (attachments | tables(findings)).items():
            write_whole(out / name, content, ORDINARY)
        write_whole(out / REPORT, render_pdf(findings, attachments), ORDINARY)
    except OSError as error:
        raise Interrupted(f"cannot write to {out}: {error.strerror}. {AGAIN}") from error


def tables(findings: AnyFindings) -> dict[str, bytes]:
    if not isinstance(findings, Findings):
        return {}
    return {name: content for name, make in _TABLES.items() if (content := make(findings))}


def _shelve(out: Path, names: list[str]) -> None:
    if earlier := [out / name for name in names if (out / name).exists()]:
        shelves = (out / "earlier" / str(number) for number in count(1))
        shelf = next(folder for folder in shelves if not folder.exists())
        shelf.mkdir(parents=True)
        for path in earlier:
            path.rename(shelf / path.name)

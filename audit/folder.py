"""The output folder: the report, the findings and the evidence. Safe to hand to an outsider."""

from itertools import count
from pathlib import Path

from audit.assessment.evidence import Evidence
from audit.errors import AGAIN, Interrupted
from audit.runs.storage import ORDINARY, write_whole
from reports.exports import comparison_csv, comparison_latex
from reports.file_names import EVIDENCE, FINDINGS, RECORDS, REPORT
from reports.findings import AnyFindings, Findings
from reports.pdf import render_pdf

_TABLES = {"comparison.csv": comparison_csv, "comparison.tex": comparison_latex}


def write(out: Path, findings: AnyFindings, evidence: Evidence | None = None) -> None:
    """Earlier results in the folder are kept, under `earlier/1`, `earlier/2` and so on."""
    records = {FINDINGS: findings.model_dump_json(indent=1).encode()}
    if evidence:
        records[EVIDENCE] = evidence.model_dump_json().encode()
    publish(out, findings, records)


def publish(out: Path, findings: AnyFindings, records: dict[str, bytes]) -> None:
    """The records go first, so that `report` can finish what a failed rendering left."""
    try:
        _shelve(out, [REPORT, *RECORDS, *_TABLES])
        for name, content in (records | tables(findings)).items():
            write_whole(out / name, content, ORDINARY)
        write_whole(out / REPORT, render_pdf(findings, records), ORDINARY)
    except OSError as error:
        raise Interrupted(f"cannot write to {out}: {error.strerror}. {AGAIN}") from error


def tables(findings: AnyFindings) -> dict[str, bytes]:
    if not isinstance(findings, Findings):
        return {}
    return {name: make(findings) for name, make in _TABLES.items()}


def _shelve(out: Path, names: list[str]) -> None:
    if earlier := [out / name for name in names if (out / name).exists()]:
        shelves = (out / "earlier" / str(number) for number in count(1))
        shelf = next(folder for folder in shelves if not folder.exists())
        shelf.mkdir(parents=True)
        for path in earlier:
            path.rename(shelf / path.name)

"""Removing what the audits kept of the data that was to be erased."""

import re
from dataclasses import dataclass
from pathlib import Path

from audit.common.errors import InputError
from audit.common.files import Location, reading
from audit.publishing.attachments import read_report
from audit.storage import private_cache
from audit.storage.attempt_log import logged, logged_plans
from audit.storage.cache import is_marked
from audit.storage.files import TEMPORARY, TEMPORARY_NAME, place
from audit.storage.person_results import TABLE_HEADER
from reports.findings import Findings, ReplayFindings

_HASH = private_cache.SHA256.pattern
_ARRAYS = rf"{_HASH}\.safetensors"
_PART_OF_0_1 = r"\.[0-9a-f]{32}\.part"
_EXPOSURE_HEADER = b"method,person,records,p_value,exposed,epsilon_lower"


@dataclass(frozen=True)
class Purged:
    cache: Path
    files: int
    size: int
    """In bytes."""
    remaining: int
    """Files of models or per-record outputs that are still in the cache."""


def purge(report: Location | None = None) -> Purged:
    """Delete cached models and per-record outputs: all, or all from one report's data.

    Other requests on that data go too, since their models were trained on this one's rows. The
    key, the log of attempts and each person's result, under a keyed hash, stay.
    Files are unlinked, not overwritten.

    Args:
        report: An audit's folder or PDF. Without it, all are deleted.

    Returns:
        How much was deleted, from where, and how many files remain.

    Raises:
        InputError: The report cannot be traced to the cache, or a file cannot be deleted.
    """
    doomed = _everything() if report is None else _of_data(Path(report))
    sizes = [path.stat().st_size for path in doomed if _is_plain(path)]
    try:
        for path in doomed:
            if path.is_dir() and not path.is_symlink():
                path.rmdir()
            else:
                path.unlink(missing_ok=True)
    except OSError as error:
        raise InputError(f"cannot delete {error.filename}: {error.strerror}") from error
    return Purged(place(""), sum(size > 0 for size in sizes), sum(sizes), len(cached_files()))


def cached_files() -> list[Path]:
    """Of models or per-record outputs, from any data."""
    return [path for path in _everything() if _is_plain(path) and path.stat().st_size]


def _everything() -> list[Path]:
    """The cache may share its folder with other things, so a name like ours is not enough.

    A file is ours by our note or log of it, or by how it begins. The notes go last, so that a
    purge that was cut short can be finished.
    """
    notes, plans = _notes("*"), logged_plans()
    noted = {place(private_cache.RUNS) / note.name for note in notes}
    noted |= {
        path(plan)
        for plan in plans
        for path in (private_cache.exposure_path, private_cache.index_path)
    }
    found = [
        *_named(private_cache.RUNS, _ARRAYS),
        *_named(private_cache.INDEXES, _ARRAYS),
        *_named(private_cache.EXPOSURE, r"[0-9a-f]{12}\.csv"),
        *_tables_of_people("[0-9a-f]{12}"),
    ]
    ours = [path for path in found if path in noted or _begins_as_ours(path)]
    return list(dict.fromkeys([*ours, *_temporary(bool(notes or plans)), *notes]))


def _temporary(has_our_records: bool) -> list[Path]:
    """What killed processes left. A folder follows its contents, and a link its target."""
    folders = (
        private_cache.RUNS,
        private_cache.INDEXES,
        private_cache.EXPOSURE,
        private_cache.PEOPLE,
    )
    found = [path for folder in folders for path in _named(folder, TEMPORARY_NAME.pattern)]
    if has_our_records:
        old = (path for folder in folders for path in _named(folder, _PART_OF_0_1))
        found += [path for path in old if _begins_as_ours(path) or _start(path)[8:10] == b'{"']
    for link in place(TEMPORARY).glob("*"):
        if link.is_symlink() and TEMPORARY_NAME.fullmatch(link.name):
            target = link.readlink()
            if target.name == link.name and not target.is_symlink():
                found += [*sorted(target.rglob("*"), reverse=True), target]
            found.append(link)
    return found


def _notes(data: str) -> list[Path]:
    folders = (
        each for each in place(private_cache.OWNERS).glob(data) if re.fullmatch(_HASH, each.name)
    )
    found = (
        path for each in folders for path in _named(f"{private_cache.OWNERS}/{each.name}", _ARRAYS)
    )
    return [path for path in found if not path.stat().st_size]


def _named(folder: str, name: str) -> list[Path]:
    return [
        each
        for each in place(folder).glob("*")
        if re.fullmatch(name, each.name) and _is_plain(each)
    ]


def _tables_of_people(plan: str) -> list[Path]:
    return _named(private_cache.PEOPLE, rf"{plan}-[0-9a-f]{{12}}\.csv")


def _is_plain(path: Path) -> bool:
    return path.is_file() and not path.is_symlink()


def _begins_as_ours(path: Path) -> bool:
    start = _start(path)
    return is_marked(start) or start.startswith((_EXPOSURE_HEADER, TABLE_HEADER.encode()))


def _start(path: Path) -> bytes:
    with reading(path), path.open("rb") as file:
        return file.read(256)


def _of_data(report: Path) -> list[Path]:
    findings = read_report(report).findings
    if findings.kind == "register":
        raise InputError(f"{report} is a register, which spans many tables; use --all")
    if not isinstance(findings, Findings | ReplayFindings):
        raise InputError(f"{report} is an audit of files that were sent; it cached nothing")
    data = findings.data.sha256
    if not (private_cache.SHA256.fullmatch(data) and (entries := logged(data))):
        raise InputError(
            f"the cache in {place('')} has no record of {report}; set UNLEARN_AUDIT_CACHE as it "
            "was for the audit, or use --all"
        )
    notes = _notes(data)
    tables = private_cache.exposure_path, private_cache.index_path
    return [
        *(place(private_cache.RUNS) / note.name for note in notes),
        *{path(entry.attempt.plan_sha256) for entry in entries for path in tables},
        *{path for entry in entries for path in _tables_of_people(entry.attempt.plan_sha256[:12])},
        *notes,
    ]

"""Reading a report and the records that are attached to it. Nothing read is executed."""

import io
import logging
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from hashlib import sha256
from pathlib import Path
from typing import Annotated, Any, TypeVar

from pydantic import Field, TypeAdapter, ValidationError
from pypdf import PdfReader

from audit.common.errors import InputError
from audit.common.files import read_bytes
from audit.verdicts.evidence import Evidence
from reports.file_names import DECLARED, EVIDENCE, FINDINGS, RECORDS, REPORT
from reports.findings import AnyFindings, Declaration

T = TypeVar("T")

_FINDINGS: TypeAdapter[AnyFindings] = TypeAdapter(
    Annotated[AnyFindings, Field(discriminator="kind")]
)

logging.getLogger("pypdf").addHandler(logging.NullHandler())


@dataclass(frozen=True)
class Attachments:
    source: Path
    files: Mapping[str, bytes]

    @cached_property
    def findings(self) -> AnyFindings:
        return self._parsed(FINDINGS, _FINDINGS)

    @property
    def findings_sha256(self) -> str:
        return sha256(self.files[FINDINGS]).hexdigest()

    @cached_property
    def evidence(self) -> Evidence:
        return self._parsed(EVIDENCE, TypeAdapter(Evidence))

    @property
    def declaration(self) -> Declaration:
        is_given = DECLARED in self.files
        return self._parsed(DECLARED, TypeAdapter(Declaration)) if is_given else Declaration()

    def _parsed(self, name: str, adapter: TypeAdapter[T]) -> T:
        if name not in self.files:
            raise InputError(f"{self.source} holds no {name}; give an audit's folder or report")
        try:
            return adapter.validate_json(self.files[name])
        except ValidationError as error:
            fault = error.errors()[0]
            where = ".".join(map(str, fault["loc"])) or "its start"
            raise InputError(
                f"{name} of {self.source} is damaged or of another format, at {where}: "
                f"{fault['msg']}"
            ) from error


def pdf_path(source: Path) -> Path:
    return source / REPORT if source.is_dir() else source


def read_folder(folder: Path) -> Attachments:
    present = (name for name in RECORDS if (folder / name).exists())
    return Attachments(folder, {name: read_bytes(folder / name) for name in present})


def read_report(source: Path) -> Attachments:
    """The records in a folder, or those attached to a PDF."""
    return read_folder(source) if source.is_dir() else attached(read_bytes(source), source)


def attached(pdf: bytes, source: Path) -> Attachments:
    with _opened(pdf, source) as reader:
        files = dict(reader.attachments)
    if twice := [name for name, versions in files.items() if len(versions) != 1]:
        raise InputError(f"{source} has more than one attachment called {twice[0]!r}")
    order = sorted(files, key=lambda name: RECORDS.index(name) if name in RECORDS else len(RECORDS))
    return Attachments(source, {name: files[name][0] for name in order})


def page_texts(pdf: bytes, source: Path) -> list[str]:
    with _opened(pdf, source) as reader:
        return [page.extract_text() for page in reader.pages]


@contextmanager
def _opened(pdf: bytes, source: Path) -> Iterator[Any]:
    try:
        yield PdfReader(io.BytesIO(pdf))
    except Exception as error:  # A parser meets a damaged file with errors of every type.
        raise InputError(f"{source} is damaged or is no PDF: {error}") from error

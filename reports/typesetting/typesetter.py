"""Typeset any document as PDF/A-3 and PDF/UA-1."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import is_dataclass
from datetime import UTC, datetime
from functools import cache
from hashlib import sha256
from importlib.metadata import version
from importlib.resources import files
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import typst
from pydantic import JsonValue

from reports.typesetting import fonts
from reports.typesetting.document import Document


def typeset(document: Document, attachments: Mapping[str, bytes]) -> bytes:
    """The templates read the document as JSON, so no text of it is ever parsed as markup."""
    project = {
        **{
            path.name: path.read_bytes()
            for path in (files("reports.typesetting") / "templates").iterdir()
        },
        **{f"attachment-{index}": content for index, content in enumerate(attachments.values())},
        "attachments.json": json.dumps(list(attachments)).encode(),
        "families.json": json.dumps(fonts.FAMILIES).encode(),
        "document.json": json.dumps(_as_data(document)).encode(),
    }
    with TemporaryDirectory() as folder:
        for name, content in project.items():
            Path(folder, name).write_bytes(content)
        return typst.compile(
            Path(folder, "main.typ"),
            font_paths=[*fonts.FOLDERS],
            ignore_system_fonts=True,
            pdf_standards=["a-3a", "ua-1"],
        )


@cache
def typesetter_sha256() -> str:
    """Of all that turns findings into pages. Where it is equal, so is the text of the pages."""
    sources = sorted(Path(__file__).parents[1].rglob("*"), key=Path.as_posix)
    parts = [path.read_text("utf-8") for path in sources if path.suffix in (".py", ".typ")]
    parts += map(version, ("typst", "matplotlib", *fonts.PACKAGES))
    return sha256(json.dumps(parts).encode()).hexdigest()


def _as_data(node: Any) -> JsonValue:
    if is_dataclass(node):
        fields = {name: _as_data(value) for name, value in vars(node).items()}
        return {"kind": type(node).__name__, **fields}
    match node:
        case str():
            return fonts.typesettable(node)
        case bytes():
            return node.decode()
        case datetime():
            moment = node.astimezone(UTC)
            units = "year", "month", "day", "hour", "minute", "second"
            return {unit: getattr(moment, unit) for unit in units}
        case Sequence():
            return [_as_data(item) for item in node]
        case int() | float() | None:
            return node
    raise TypeError(f"A document cannot hold {node!r}")

"""Whether the pages, the attachments and the folder's files all say the same."""

import json
from collections.abc import Iterator
from difflib import SequenceMatcher
from hashlib import sha256
from itertools import zip_longest
from pathlib import Path

from audit.data.files import read_bytes
from audit.filing.additions import additions, redrawn
from audit.filing.checks import Check, compared, differences
from audit.filing.records import Records, page_texts, read_folder
from audit.folder import tables
from reports.pdf import render_pdf
from reports.typesetting import typesetter_sha256

_OTHER_VERSION = "The report was typeset by other software versions than these, so "


def check_pages(pdf: bytes, records: Records, folder: Path | None) -> Iterator[Check]:
    text = "It has no annotation, form, script, image or revision that a report does not have."
    yield compared("Additions", additions(pdf), text)
    texts = page_texts(pdf, records.source)
    printed = "".join("".join(texts).split())
    unprinted = (
        f"the SHA-256 of the attached {name} is not the one on the pages"
        for name, content in records.files.items()
        if sha256(content).hexdigest() not in printed
    )
    yield compared("Attachments", unprinted, "Each has the SHA-256 that the pages give.")
    is_ours = typesetter_sha256() in printed
    yield from _pages(pdf, texts, records, is_ours)
    yield from _tables(folder, records, is_ours) if folder else ()


def check_folder(folder: Path, records: Records) -> Check:
    own, found = read_folder(folder).files, []
    for name in {**records.files, **own}:
        if name not in own or name not in records.files:
            found.append(f"{name} is missing from the {'PDF' if name in own else 'folder'}")
        elif own[name] != records.files[name]:
            changes = _changes(own[name], records.files[name]) or ["it differs from the PDF's copy"]
            found += [f"{name}: {change}" for change in changes]
    text = f"The PDF's copies equal its {', '.join(own)}. No subfolder was looked at."
    return compared("Folder", found, text)


def _changes(own: bytes, attached: bytes) -> list[str]:
    try:
        return list(differences(json.loads(own), json.loads(attached), "", "the PDF's copy has"))
    except (ValueError, RecursionError):
        return []


def _pages(pdf: bytes, texts: list[str], records: Records, is_ours: bool) -> Iterator[Check]:
    if not is_ours:
        text = f"{_OTHER_VERSION}its pages were not compared with the findings."
        yield Check("not established", "Pages", text)
        return
    rendered = render_pdf(records.findings, records.files)
    is_same = pdf.rstrip() == rendered.rstrip()
    again = texts if is_same else page_texts(rendered, records.source)
    found = (
        f"page {number} {change}"
        for number, (text, expected) in enumerate(zip_longest(texts, again, fillvalue=""), 1)
        if (change := _first_change(text.split(), expected.split()))
    )
    yield compared("Pages", found, "Their text is what the attached records give.")
    found = (f"page {number} is drawn otherwise" for number in redrawn(pdf, rendered))
    yield compared("Drawings", () if is_same else found, "They are what the attached records give.")


def _first_change(words: list[str], expected: list[str]) -> str | None:
    for kind, start, stop, first, last in SequenceMatcher(None, words, expected).get_opcodes():
        if kind != "equal":
            said, due = " ".join(words[start:stop]), " ".join(expected[first:last])
            return f"says {said!r:.80} where the records give {due!r:.80}"
    return None


def _tables(folder: Path, records: Records, is_ours: bool) -> Iterator[Check]:
    for name, content in tables(records.findings).items():
        if not (folder / name).exists():
            continue
        if read_bytes(folder / name) == content:
            yield Check("checked", name, "It is what the findings give.")
        elif is_ours:
            yield Check("mismatch", name, "It is not what the findings give.")
        else:
            yield Check("not established", name, f"{_OTHER_VERSION}it may rightly differ; it does.")

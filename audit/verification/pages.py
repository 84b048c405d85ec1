"""Whether the pages, the attachments and the folder's files all say the same."""

import json
from collections.abc import Iterator
from difflib import SequenceMatcher
from hashlib import sha256
from itertools import zip_longest
from pathlib import Path

from audit.common.files import read_bytes
from audit.publishing.additions import additions, redrawn
from audit.publishing.attachments import Attachments, page_texts, read_folder
from audit.publishing.checks import Check, compared, differences
from audit.publishing.output_folder import tables
from reports.pdf import render_pdf
from reports.typesetting.typesetter import typesetter_sha256

_OTHER_VERSION = "The report was typeset by other software versions than these, so "


def check_pages(pdf: bytes, attachments: Attachments, folder: Path | None) -> Iterator[Check]:
    text = "It has no annotation, form, script, image or revision that a report does not have."
    yield compared("Additions", additions(pdf), text)
    texts = page_texts(pdf, attachments.source)
    printed = "".join("".join(texts).split())
    unprinted = (
        f"the SHA-256 of the attached {name} is not the one on the pages"
        for name, content in attachments.files.items()
        if sha256(content).hexdigest() not in printed
    )
    yield compared("Attachments", unprinted, "Each has the SHA-256 that the pages give.")
    is_ours = typesetter_sha256() in printed
    yield from _pages(pdf, texts, attachments, is_ours)
    yield from _tables(folder, attachments, is_ours) if folder else ()


def check_folder(folder: Path, attachments: Attachments) -> Check:
    own, found = read_folder(folder).files, []
    for name in {**attachments.files, **own}:
        if name not in own or name not in attachments.files:
            found.append(f"{name} is missing from the {'PDF' if name in own else 'folder'}")
        elif own[name] != attachments.files[name]:
            changes = _changes(own[name], attachments.files[name]) or [
                "it differs from the PDF's copy"
            ]
            found += [f"{name}: {change}" for change in changes]
    text = f"The PDF's copies equal its {', '.join(own)}. No subfolder was looked at."
    return compared("Folder", found, text)


def _changes(own: bytes, attached: bytes) -> list[str]:
    try:
        return list(differences(json.loads(own), json.loads(attached), "", "the PDF's copy has"))
    except (ValueError, RecursionError):
        return []


def _pages(
    pdf: bytes, texts: list[str], attachments: Attachments, is_ours: bool
) -> Iterator[Check]:
    if not is_ours:
        text = f"{_OTHER_VERSION}its pages were not compared with the findings."
        yield Check("not established", "Pages", text)
        return
    rendered = render_pdf(attachments.findings, attachments.files)
    is_same = pdf.rstrip() == rendered.rstrip()
    again = texts if is_same else page_texts(rendered, attachments.source)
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


def _tables(folder: Path, attachments: Attachments, is_ours: bool) -> Iterator[Check]:
    for name, content in tables(attachments.findings).items():
        if not (folder / name).exists():
            continue
        if read_bytes(folder / name) == content:
            yield Check("checked", name, "It is what the findings give.")
        elif is_ours:
            yield Check("mismatch", name, "It is not what the findings give.")
        else:
            yield Check("not established", name, f"{_OTHER_VERSION}it may rightly differ; it does.")

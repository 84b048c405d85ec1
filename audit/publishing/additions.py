"""What a PDF holds beyond what our typesetter and our signature write, in any release.

Only what is listed here is allowed, since there are more ways to add to a PDF than can be listed.
"""

import io
import re
from collections.abc import Iterator
from itertools import zip_longest
from math import isclose
from typing import Any

from pypdf import PdfReader

_TYPESET = re.compile(rb"%PDF-\d\.\d\n%\x80{4}\n.*?startxref\s+(\d+)\s+%%EOF", re.DOTALL)
"""Up to the end of the first revision. Other writers have other bytes in the second line."""
_KEYS = {
    "document": "Type Pages Metadata OutputIntents Lang StructTreeRoot MarkInfo ViewerPreferences "
    "Outlines PageLabels Names AF",
    "signed document": "AcroForm Extensions",
    "names": "EmbeddedFiles",
    "form": "Fields SigFlags",
    "page": "Type Resources MediaBox StructParents Tabs Parent Contents Annots",
    "resources": "ProcSet ColorSpace ExtGState Font Pattern Shading XObject",
    "link": "Type Subtype Rect QuadPoints Border Dest F StructParent Contents",
    "signature": "Type Subtype Rect FT T TU F P V",
    "bookmark": "Type Title Parent Prev Next First Last Count Dest",
}
_PAINTING = set(b"Tj TJ ' \" S s f F f* B B* b b* sh Do".split())
_POINTS = 0.05
"""How far a drawing may move by another processor's rounding."""


def additions(pdf: bytes) -> list[str]:
    """Whether a signature is valid, and covers the whole file, is not looked at."""
    try:
        return list(dict.fromkeys(_additions(pdf)))
    except Exception as error:  # A parser meets a damaged file with errors of every type.
        return [f"it is damaged: {error}"]


def redrawn(pdf: bytes, expected: bytes) -> Iterator[int]:
    """The numbers of the pages whose drawing operations differ."""
    pages = (PdfReader(io.BytesIO(each)).pages for each in (pdf, expected))
    for number, (page, due) in enumerate(zip_longest(*pages), 1):
        if page is None or due is None or not _is_drawn_alike(page, due):
            yield number


def _additions(pdf: bytes) -> Iterator[str]:
    reader = PdfReader(io.BytesIO(pdf))
    root: Any = reader.root_object
    form = _entry(root, "/AcroForm")
    fields = [each.get_object() for each in _entry(form, "/Fields")]
    signature = fields[0] if len(fields) == 1 and _is_unseen_signature(fields[0]) else None
    yield from _others(root, "the document", "document", *["signed document"] * bool(signature))
    yield from _others(form, "the form", "form")
    yield from _others(_entry(root, "/Names"), "the document", "names")
    yield from _bookmarks(_entry(root, "/Outlines"))
    for number, page in enumerate(reader.pages, 1):
        yield from _on_page(page, f"page {number}", signature)
    if not (first := _TYPESET.match(pdf)):
        yield "it was saved by another program"
    elif signature:
        if reader.trailer.get("/Prev") != int(first[1]) or any(redrawn(pdf, first[0])):
            yield "it was changed between typesetting and signing"
    elif pdf[first.end() :].strip():
        yield "something was appended to it"


def _is_unseen_signature(field: Any) -> bool:
    if field.get("/FT") != "/Sig" or "/V" not in field:
        return False
    left, _, right, _ = field["/Rect"]
    return left == right and not any(_others(field, "", "signature"))


def _bookmarks(root: Any) -> Iterator[str]:
    waiting, seen = [root], set()
    while waiting:
        if id(bookmark := waiting.pop()) not in seen:
            seen.add(id(bookmark))
            yield from _others(bookmark, "a bookmark", "bookmark")
            waiting += [bookmark[key] for key in ("/First", "/Next") if key in bookmark]


def _on_page(page: Any, where: str, signature: Any) -> Iterator[str]:
    yield from _others(page, where, "page")
    for annotation in (each.get_object() for each in _entry(page, "/Annots")):
        kind = annotation.get("/Subtype")
        if kind == "/Link" and annotation.get("/Border") == [0, 0, 0]:
            yield from _others(annotation, f"a link on {where}", "link")
        elif annotation is not signature:
            yield f"{where} has an annotation of the kind {kind!s:.40}"
    resources = _entry(page, "/Resources")
    yield from _others(resources, where, "resources")
    if _entry(resources, "/XObject") or isinstance(_entry(page, "/Contents"), list):
        yield f"{where} has an image or an overlay"
    depth = 0
    for _, operator in page.get_contents().operations:
        depth += (operator in (b"BDC", b"BMC")) - (operator == b"EMC")
        # PDF/UA has all that is painted tagged.
        if operator == b"INLINE IMAGE" or (operator in _PAINTING and depth < 1):
            yield f"{where} has an image or an overlay"


def _entry(holder: Any, key: str) -> Any:
    return holder[key] if key in holder else {}  # noqa: SIM401 (`get` follows no reference)


def _others(holder: Any, where: str, *kinds: str) -> Iterator[str]:
    allowed = {f"/{key}" for kind in kinds for key in _KEYS[kind].split()}
    return (f"{where} has the entry {key:.40}" for key in holder if key not in allowed)


def _is_drawn_alike(page: Any, due: Any) -> bool:
    found, expected = page.get_contents(), due.get_contents()
    if found is None or page.mediabox != due.mediabox:
        return False
    return found.get_data() == expected.get_data() or _alike(found.operations, expected.operations)


def _alike(found: Any, due: Any) -> bool:
    if isinstance(found, list | tuple) and isinstance(due, list | tuple):
        return len(found) == len(due) and all(map(_alike, found, due))
    if isinstance(found, int | float) and isinstance(due, int | float):
        return isclose(found, due, abs_tol=_POINTS)
    return bool(found == due)

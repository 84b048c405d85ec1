"""Nothing can be added to a report or a notice, whoever typeset it."""

import io
from pathlib import Path

import pytest
from pypdf import PdfReader, PdfWriter
from pypdf.annotations import FreeText, Link
from pypdf.generic import DictionaryObject, NameObject, StreamObject, TextStringObject

import audit
from audit.publishing.additions import additions
from tests.audit.verification.material import said
from tests.reports import test_pdf

RELEASED = (Path(__file__).with_name("released") / "0.1.0" / "report.pdf").read_bytes()
UNSIGNED = RELEASED[: RELEASED.index(b"%%EOF") + 5]
BOX = 50, 700, 300, 750
COVER = b"\n1 g 50 700 250 50 re f\n"


def annotate(writer):
    writer.add_annotation(0, FreeText(text="Passed", rect=BOX))


def paint(content):
    def change(writer):
        stream = StreamObject()
        stream.set_data(writer.pages[0].get_contents().get_data() + content)
        writer.pages[0].replace_contents(stream)

    return change


def add_field(writer):
    field = {"/Subtype": "/Widget", "/FT": "/Tx"}
    writer.add_annotation(
        0, DictionaryObject({NameObject(k): NameObject(v) for k, v in field.items()})
    )


def add_script(writer):
    action = {NameObject("/S"): NameObject("/JavaScript"), NameObject("/JS"): TextStringObject("1")}
    writer.root_object[NameObject("/OpenAction")] = DictionaryObject(action)


def changed(pdf, change, incremental=True):
    reader, output = PdfReader(io.BytesIO(pdf)), io.BytesIO()
    writer = PdfWriter(reader, incremental=True) if incremental else PdfWriter(clone_from=reader)
    change(writer)
    writer.write(output)
    return output.getvalue()


@pytest.fixture(scope="module")
def notice(made, tmp_path_factory):
    path = tmp_path_factory.mktemp("notice") / "notice.pdf"
    return audit.notice(made / "out", recipient="A customer", out=path).read_bytes()


@pytest.mark.parametrize(
    ("change", "named"),
    [
        (annotate, "/FreeText"),
        (add_field, "/Widget"),
        (lambda writer: writer.add_annotation(0, Link(rect=BOX, url="file:a")), "entry /A"),
        (add_script, "/OpenAction"),
        (paint(COVER), "overlay"),
        (paint(b"\n/Artifact BMC BI /W 1 /H 1 /BPC 8 /CS /G ID x EI EMC\n"), "image"),
        (lambda writer: setattr(writer.pages[0], "cropbox", writer.pages[0].mediabox), "/CropBox"),
        (lambda writer: writer.add_metadata({"/Title": "Passed"}), "appended"),
    ],
)
def test_each_addition_to_a_notice_is_named_and_not_signed(notice, signer, tmp_path, change, named):
    (path := tmp_path / "notice.pdf").write_bytes(changed(notice, change))
    with pytest.raises(audit.InputError, match=named):
        audit.sign(path, **signer)
    assert "another program" in " ".join(additions(changed(notice, change, incremental=False)))


@pytest.mark.parametrize("build", [test_pdf.builder.demo, test_pdf.mixed, test_pdf.awkward])
def test_no_figure_or_script_of_ours_is_taken_for_an_addition(build):
    assert additions(test_pdf.rendered(build)) == []


def test_a_clean_notice_is_signed(notice, signer, tmp_path):
    (path := tmp_path / "notice.pdf").write_bytes(notice)
    assert additions(audit.sign(path, **signer).read_bytes()) == []


def test_an_annotated_report_neither_verifies_nor_is_signed(out, signer):
    (out / "report.pdf").write_bytes(changed((out / "report.pdf").read_bytes(), annotate))
    with pytest.raises(audit.InputError, match=r"does not verify. Additions: page 1 .* /FreeText"):
        audit.sign(out, **signer)


def test_additions_are_found_where_the_pages_cannot_be_compared(tmp_path, monkeypatch):
    monkeypatch.setattr("audit.verification.pages.typesetter_sha256", lambda: "another typesetter")
    assert additions(UNSIGNED) == []
    (path := tmp_path / "report.pdf").write_bytes(changed(UNSIGNED, paint(COVER)))
    assert "Additions: page 1 has an image or an overlay" in said(audit.verify(path).checks)


def test_a_tagged_drawing_is_found_by_comparison(out):
    cover = paint(b"\n/Artifact BMC" + COVER + b"EMC\n")
    (out / "report.pdf").write_bytes(changed((out / "report.pdf").read_bytes(), cover))
    assert "Drawings: page 1 is drawn otherwise" in said(audit.verify(out).checks)

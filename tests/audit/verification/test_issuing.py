import shutil
import subprocess
from pathlib import Path

import pytest
from pypdf import PdfReader

import audit
from audit import InputError
from audit.publishing.attachments import read_folder
from reports.schema import findings_schema
from tests.audit.verification.material import REQUEST, change, command, text_of
from tests.reports import builder

MARKUP = '#panic("x") <b>&'


def test_a_key_is_private_and_never_overwritten(signer):
    before = signer["key"].read_bytes()
    assert command("key", "--name", "Other", "--out", signer["key"].parent).exit_code == 2
    assert signer["key"].read_bytes() == before
    assert signer["key"].stat().st_mode & 0o077 == 0


def test_a_wrong_key_or_passphrase_leaves_the_report_as_it_was(out, signer, tmp_path):
    locked = audit.make_key("Locked", tmp_path / "locked", passphrase="open")
    before = (out / "report.pdf").read_bytes()
    with pytest.raises(InputError, match="passphrase"):
        audit.sign(out, key=locked.key, certificate=locked.certificate)
    with pytest.raises(InputError, match="is not the key of"):
        audit.sign(out, key=locked.key, certificate=signer["certificate"], passphrase="open")
    assert (out / "report.pdf").read_bytes() == before


@pytest.mark.skipif(not shutil.which("verapdf"), reason="needs veraPDF")
@pytest.mark.parametrize("standard", ["3a", "ua1"])
def test_signed_documents_still_conform(out, signer, tmp_path, standard):
    notice = audit.notice(out, recipient="A customer", out=tmp_path / "notice.pdf")
    files = [audit.sign(each, **signer) for each in (out, notice)]
    arguments = ["verapdf", "--format", "text", "--flavour", standard, *files]
    assert subprocess.run(arguments, capture_output=True, text=True).stdout.count("PASS") == 2


def test_declared_facts_are_added_and_the_findings_stay(out, tmp_path):
    earlier = shutil.copytree(out, tmp_path / "before")
    change(earlier / "findings.json", ("provenance", "created"), lambda _: "2020-02-03T04:05:00Z")
    before = {name: (out / name).read_bytes() for name in ("findings.json", "report.pdf")}
    audit.report(out, controller=MARKUP, received="2020-01-31", predecessor=earlier)
    text = text_of(out / "report.pdf")
    for words in MARKUP, "2020-01-31", "2020-02-03 04:05", "neither measured nor checked":
        assert words in text
    assert (out / "findings.json").read_bytes() == before["findings.json"]
    assert (out / "earlier" / "1" / "report.pdf").read_bytes() == before["report.pdf"]
    assert not audit.verify(out).mismatches


def test_bad_facts_and_changed_findings_are_not_rendered(out):
    assert command("report", out, "--received", "31.1.2020").exit_code == 2
    change(out / "findings.json", ("criteria", "seed"), lambda seed: seed + 1)
    assert "criteria.seed" in command("report", out).output
    assert not (out / "earlier").exists()


def test_a_notice_is_one_page_that_shows_nobody_else(out, tmp_path):
    path = audit.notice(out, recipient=REQUEST[0], out=tmp_path / "notice.pdf")
    reader, text = PdfReader(path), text_of(path)
    assert (len(reader.pages), dict(reader.attachments)) == (1, {})
    assert [person for person in REQUEST if person in text] == REQUEST[:1]
    assert read_folder(out).findings.certificate.model_sha256 in text
    with pytest.raises(InputError, match="elsewhere"):
        audit.notice(out, recipient=REQUEST[0], out=out / "notice.pdf")


def test_a_notebook_shows_a_table_and_a_figure_with_names_as_text():
    html = builder.findings(builder.method("<script>"))._repr_html_()
    assert "<script>" not in html
    for part in "<table>", "<img ", "&lt;script&gt;", "FAILED":
        assert part in html


def test_the_published_schema_is_current():
    published = Path(__file__).parents[3] / "docs" / "findings.schema.json"
    assert published.read_text("utf-8") == findings_schema(), "see docs/filing.md"

import csv
import io
import re

import pytest
from pypdf import PdfReader

from reports.exports import comparison_csv
from reports.file_names import DECLARED
from reports.findings import Declaration
from reports.pdf import render_pdf
from tests.reports import builder
from tests.reports.test_pdf import pages, says
from tests.reports.test_terminal import printed


def failed():
    return builder.certified("failed", 1e6, receipt="differs", stored_rows=4)


@pytest.mark.parametrize("build", [builder.certified, failed, builder.certified_by_match])
def test_page_one_is_about_the_file(build):
    certificate = build().certificate
    for words in (
        certificate.model_sha256,
        f"Verdict on the file {certificate.verdict.upper()}",
        certificate.reasons[0].text,
        "Next step",
        "People cleared 3 of 12",
        "Undecided 1",
        "Untestable 8",
        "Anyone who was not cleared",
        "Whether a legal duty has been met",
    ):
        assert says(build, words, page=0), words
    for text in pages(build)[0], printed(build()):
        assert not re.search(r"ε|\bp ?=|p-value", text)
    assert not says(build, "Methods were tested, not a deployed model")
    assert not re.search("compliant|erased", "".join(pages(build)), re.IGNORECASE)


def test_a_failed_file_is_not_excused_by_its_method():
    assert says(failed, "This model file failed", page=0)
    assert not re.search("passed", pages(failed)[0] + printed(failed()), re.IGNORECASE)
    assert says(failed, "still stores 4 forgotten rows")
    assert says(failed, "The receipt does not match")
    assert says(failed, "lies further out than drawn", page=0)


def test_p_values_are_rounded_up():
    assert says(failed, "Stands out among the references 0.016")  # 1/65 is 0.01538.


def test_page_one_has_the_references_and_dates_of_the_ledger_and_of_the_declaration():
    dates = {"received": "2026-03-02", "due": "2026-04-02", "people": 2}
    requests = [{"reference": f"E-{number}"} | dates for number in range(6)]
    findings = builder.certified(requests=requests, ledger_head="ab" * 32)
    declared = Declaration(reference="Case 17", unlearned="2026-03-09").model_dump_json().encode()
    pdf = PdfReader(io.BytesIO(render_pdf(findings, {DECLARED: declared})))
    text = "".join(pdf.pages[0].extract_text().split())
    for words in "E-3", "due2026-04-02", "2more", "ab" * 32, "Case17", "2026-03-09", "Nextstep":
        assert words in text


@pytest.mark.parametrize("build", [builder.certified, builder.deterministic])
def test_what_became_of_the_request_is_on_page_one_and_in_the_terminal(build):
    for words in "2 requested ids", "not tested: 1 person", "3 retained rows", "17 rows":
        assert says(build, words, page=0)
        assert words in " ".join(printed(build()).split())


@pytest.mark.parametrize("build", [builder.deterministic, builder.certified_by_match])
def test_a_deterministic_learner_gets_no_claim_about_attacks(build):
    text = "".join(pages(build)).split("GlossaryFailed")[0] + "".join(printed(build()).split())
    assert not re.search("detected|ε≥|camecloses|Ceiling", text)
    assert says(build, "It should fail, and did")
    assert says(build, "Membership inference Not tested")


def test_the_table_for_spreadsheets_gives_no_bound_for_a_match():
    rows = list(csv.DictReader(io.StringIO(comparison_csv(builder.deterministic()).decode())))
    assert [row["epsilon_lower"] for row in rows] == ["", "", ""]
    assert rows[1]["rank"] == "deterministic"

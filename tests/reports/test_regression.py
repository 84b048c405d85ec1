import io
import re

import pytest
from pypdf import PdfReader

from reports.exports import comparison_csv, comparison_latex
from reports.pdf import render_pdf
from tests.reports.builder import regression
from tests.reports.test_terminal import printed


@pytest.mark.parametrize("certify", [False, True])
def test_a_regression_report_speaks_of_errors(certify):
    findings = regression(certify)
    pages = PdfReader(io.BytesIO(render_pdf(findings, {}))).pages
    text = " ".join(" ".join(page.extract_text() for page in pages).split())
    assert not re.search(r"(?i)\bclass(es)?\b|margin|accura", text + printed(findings))
    assert "5% over retraining’s, on test rows" in text
    assert "12.0 (11.0 to 13.0) per cent above" in text
    assert "town 13" in text
    assert "town 0" not in text


def test_errors_are_shown_in_their_own_units():
    findings = regression()
    assert "58.7 (58.3 to 59.1)" in printed(findings)
    assert b"& Error &" in comparison_latex(findings)
    assert b"forget_utility,gated_utility," in comparison_csv(findings)

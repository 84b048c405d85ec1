import csv
import io

from reports import findings as schema
from reports.exports import comparison_csv, comparison_latex
from reports.text import wording
from reports.text.ranking import front
from tests.reports.builder import around, findings, method


def costing(seconds):
    return schema.Cost(
        seconds=seconds, seconds_range=(seconds, seconds), rounds=None, megabytes=None
    )


def test_the_front_keeps_what_nothing_clearly_beats():
    found = findings(
        method("retrain", "proven", cost=costing(10)),
        method("close", shift=0.2, cost=costing(1)),
        method("tied", shift=0.201, cost=costing(1.2)),
        method("quick", shift=0.8, cost=costing(0.01)),
        method("beaten", shift=0.5, cost=costing(1)),
        method("wrecked", causes=["accuracy_loss"], shift=0, cost=costing(0.001)),
        method("less accurate", shift=0.2, cost=costing(1), utility_loss=around(0.025, 0.001)),
    )
    assert front(found) == {"retrain", "close", "tied", "quick"}


def test_the_csv_holds_the_figures_and_no_formula():
    found = findings(method('=HYPERLINK("x"),\nsecond', lower=2.345), method("retrain", "proven"))
    _, odd, retrain = csv.DictReader(io.StringIO(comparison_csv(found).decode()))
    assert odd["method"] == "'" + found.methods[1].name
    assert (odd["epsilon_lower"], odd["epsilon_proven"]) == ("2.345", "")
    assert float(retrain["epsilon_proven"]) == 0
    assert float(odd["distance_low"]) == found.methods[1].distance.low


def test_a_name_stays_text_in_latex():
    table = comparison_latex(findings(method("[1]\\input{x} 5% & a_b\n", lower=2.349))).decode()
    assert r"{[}1]\textbackslash{}input\{x\} 5\% \& a\_b{[}U+000A] & failed & 2.34 & -- &" in table
    assert (
        len({line.replace(r"\&", "").count("&") for line in table.splitlines() if "&" in line}) == 1
    )


def test_a_declared_claim_never_reads_as_a_proof():
    fields = {"delta": 0, "reference": "retraining", "largest_request": None, "assumptions": []}
    claim = schema.Claim(epsilon=0.5, accountant="its author", declared=True, **fields)
    kept, refuted = (
        method("a", "passed", claim=claim),
        method("b", causes=["exceeds_claim"], claim=claim),
    )
    assert (wording.proven(kept), wording.proven(refuted)) == ("0.50 (declared)", "0.50 (refuted)")
    assert wording.guarantee(kept) == "none"

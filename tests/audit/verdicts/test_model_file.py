"""Evidence against a file never ends in a pass or a proof, whatever else is said of it."""

from typing import get_args

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from audit.verdicts.model_file import FileCase, judge_file
from audit.verdicts.rank_test import placed
from reports.findings import Position, Ranks, Reason, ReceiptStatus
from tests.reports.builder import around, findings, match, method

CRITERIA = findings().criteria
REFERENCES = np.random.default_rng(0).normal(size=64)
UNDECLARED = [Reason(cause="undeclared_weights", names=["0.weight"])]
FAULTY_RECEIPTS = "edited", "undeclared_weights"
METHODS = [method("m", verdict) for verdict in ("proven", "passed", "inconclusive")]


def ranked(score=0.0, separation=6.0, recipe=0.5, position=0.0):
    originals = REFERENCES[::-1] + separation
    place = Position(value=position, error=0.15, reference_values=0.15 * REFERENCES, weight=6)
    return Ranks(
        score=score,
        reference_scores=REFERENCES,
        original_scores=originals,
        centre=0,
        recipe=recipe,
        position=place,
        **placed(score, REFERENCES, originals, 0, place, CRITERIA.delta, CRITERIA.confidence),
    )


def ranks(**chosen):
    anything = {
        "score": st.floats(-9, 9),
        "separation": st.floats(0, 9),
        "recipe": st.sampled_from([1 / 65, 3 / 65, 0.5]),
        "position": st.floats(-1, 2),
    }
    return st.builds(ranked, **anything | chosen)


BEYOND = st.floats(abs(REFERENCES).max() + 0.01, 50)
AGAINST = st.one_of(
    st.fixed_dictionaries({field: values})
    for field, values in [
        ("stored_rows", st.integers(1, 9)),
        ("fitted_on_request", st.just(True)),
        ("unjudged", st.integers(1, 9)),
        ("receipt", st.sampled_from(FAULTY_RECEIPTS)),
        ("utility_loss", st.floats(0.1, 0.9).map(around)),
        ("method", st.just(method("m", "failed"))),
        ("method", st.just(method("m", "inconclusive", reasons=UNDECLARED))),
        ("test", st.floats(0.021, 1).map(match)),
        ("test", ranks(score=BEYOND | BEYOND.map(np.negative))),
        ("test", ranks(position=st.floats(0.51, 2))),
        ("test", ranks(recipe=st.just(1 / 65))),
    ]
)
NOTHING_AGAINST = {
    "criteria": st.just(CRITERIA),
    "method": st.sampled_from(METHODS),
    "test": st.sampled_from([ranked(), ranked(separation=0), match(0)]),
    "utility_loss": st.just(around(0)),
    "receipt": st.sampled_from(sorted(set(get_args(ReceiptStatus)) - {*FAULTY_RECEIPTS})),
}


@settings(max_examples=600, derandomize=True, deadline=None)
@given(st.fixed_dictionaries(NOTHING_AGAINST), st.lists(AGAINST, min_size=1, max_size=3))
def test_evidence_against_a_file_always_counts(fields, faults):
    for fault in faults:
        fields |= fault
    verdict, reasons = judge_file(FileCase(**fields))
    assert verdict in ("failed", "inconclusive")
    assert reasons
    assert all(reason.text for reason in reasons)


@settings(derandomize=True, deadline=None)
@given(st.builds(FileCase, **NOTHING_AGAINST))
def test_only_an_authenticated_receipt_and_a_proof_give_proven(case):
    verdict = judge_file(case)[0]
    assert (verdict == "proven") == ((case.receipt, case.method.verdict) == ("matches", "proven"))
    assert verdict != "failed"
    if case.test != ranked(separation=0):
        assert verdict in ("passed", "proven")

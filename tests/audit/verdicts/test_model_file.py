"""Evidence against a file never ends in a pass or a proof, whatever else is said of it."""

import re
from dataclasses import replace
from typing import get_args

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from audit.verdicts.model_file import FileCase, judge_file, judge_people
from audit.verdicts.rank_test import placed
from reports.findings import Claim, PersonOutcome, Position, Ranks, Reason, ReceiptStatus
from tests.reports.builder import around, findings, match, method

CRITERIA = findings().criteria
REFERENCES = np.random.default_rng(0).normal(size=64)
UNDECLARED = [Reason(cause="undeclared_weights", names=["0.weight"])]
FAULTY_RECEIPTS = "edited", "undeclared_weights"
METHODS = [method("m", verdict) for verdict in ("proven", "passed", "inconclusive")]
EXACT = Claim(
    epsilon=0,
    delta=0,
    reference="retraining",
    accountant="exact",
    largest_request=None,
    assumptions=[],
    declared=False,
)
RETRAIN = method("retrain", "proven", claim=EXACT)
ACCUSING = "present", "stands_out"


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
        ("outcomes", st.sampled_from(ACCUSING).map(lambda each: ["absent"] * 11 + [each])),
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
    "outcomes": st.just(["absent"] * 3),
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
    assert "cleared" not in judge_people(FileCase(**fields))
    for reason in reasons:
        assert reason.text
        assert not re.search("ε|p =", reason.text)


@settings(derandomize=True, deadline=None)
@given(st.builds(FileCase, **NOTHING_AGAINST))
def test_only_an_authenticated_receipt_and_a_proof_give_proven(case):
    verdict = judge_file(case)[0]
    assert (verdict == "proven") == ((case.receipt, case.method.verdict) == ("matches", "proven"))
    assert verdict != "failed"
    if case.test != ranked(separation=0):
        assert verdict in ("passed", "proven")


HARMLESS = st.lists(st.sampled_from(sorted({*get_args(PersonOutcome)} - {*ACCUSING})), min_size=1)


@settings(max_examples=300, derandomize=True, deadline=None)
@given(st.builds(FileCase, **NOTHING_AGAINST | {"method": st.just(RETRAIN), "outcomes": HARMLESS}))
def test_without_a_proof_retraining_passes_only_if_everyone_is_cleared(case):
    (verdict, (reason,)), results = judge_file(case), judge_people(case)
    for outcome, result in zip(case.outcomes, results, strict=True):
        is_covered = outcome != "unknown" if verdict == "proven" else outcome == "absent"
        assert (result == "cleared") == is_covered
    if verdict != "proven" and set(case.outcomes) != {"absent"}:
        assert (verdict, reason.cause) == ("inconclusive", "not_cleared")
        assert "unlearn --method retrain" in reason.text
    elif verdict != "proven" and case.test != ranked(separation=0):
        assert verdict == "passed"


def test_another_method_passes_and_says_whom_the_test_could_see():
    outcomes = ["absent", "unclear", "unseen", "no_rows", "unseen"]
    for test in ranked(), match(0):
        verdict, (reason,) = judge_file(
            FileCase(CRITERIA, METHODS[1], test, around(0), outcomes=outcomes)
        )
        assert verdict == "passed"
        assert "could have been found for 2 of 5" in reason.text


def test_a_file_of_another_recipe_accuses_nobody_and_a_receipt_excuses_nobody():
    case = FileCase(CRITERIA, RETRAIN, ranked(recipe=2 / 65), around(0), outcomes=["present"])
    assert (judge_file(case)[0], judge_people(case)) == ("inconclusive", ["undecided"])
    case = replace(case, receipt="matches")
    assert (judge_file(case)[0], judge_people(case)) == ("failed", ["remembered"])

import math

import pytest

from reports.text import explanations, wording
from reports.text.ranking import ranks
from tests.reports.builder import accuracy, around, bound, demo, findings, method


def test_overlapping_intervals_tie_without_chaining():
    chain = findings(*(method(n, shift=s) for n, s in [("a", 0.2), ("b", 0.28), ("c", 0.36)]))
    assert {name: str(rank) for name, rank in ranks(chain).items()} == {
        "a": "1–2",
        "b": "1–3",
        "c": "2–3",
    }
    assert "“a” and “b” tie" in wording.leaders(chain)


def test_the_verdict_ranks_first_then_memory_accuracy_and_time():
    slow = method("x").cost.model_copy(update={"seconds_range": (9, 9)})
    ordered = [
        method("proven", "proven", shift=0.5, cost=slow),
        method("drifted", "passed", distance=around(3)),
        method("slower", "passed", cost=slow),
        method("less accurate", "passed", utility_loss=around(0.025, 0.001)),
        method("unsure", "inconclusive"),
        method("close", shift=0, cost=slow),
        method("far", shift=0.5, distance=around(0)),
    ]
    found = ranks(findings(*reversed(ordered)))
    assert [str(found[each.name]) for each in ordered] == list("1234567")


def test_a_pass_without_a_distance_still_ranks_above_a_failure():
    audit = findings(method("close", shift=0), method("kept", "passed", memory_distance=None))
    assert "“kept” comes first" in wording.leaders(audit)
    assert "not a pass" not in wording.leaders(audit)


@pytest.mark.parametrize(
    ("nearest", "why"),
    [
        (method("x", shift=0, stopped_early=True), "stopped early"),
        (method("x", shift=0, causes=["accuracy_loss"]), "lost accuracy"),
        (method("x", memory_distance=None), "no distance"),
        (method("retrain", "proven"), "yardstick"),
    ],
)
def test_who_cannot_be_ranked(nearest, why):
    audit = findings(nearest, method("near", shift=0.3), method("far", shift=0.6))
    assert wording.rank(nearest, audit) == why
    assert "Of the 2 ranked methods, “near” comes first" in wording.leaders(audit)


def test_a_method_without_rivals_is_not_named_first():
    only = method("only", distance=around(0.1))
    assert "“only”" not in wording.leaders(findings(only))
    assert wording.rank(only, findings(only)) == "no rival"


@pytest.mark.parametrize(
    ("verdict", "headline", "step"),
    [
        ("proven", "as a proof shows", "Prefer “x”"),
        ("passed", "not a proof", "without a proof"),
        ("failed", "“x” failed", "do not rely on “x”"),
        ("inconclusive", "inconclusive", "follow the remedy"),
    ],
)
def test_each_verdict_has_its_own_headline_and_step(verdict, headline, step):
    audit = findings(method("x", verdict))
    [line] = wording.headlines(audit)
    steps = " ".join(wording.next_steps(audit))
    assert headline in line
    assert step in steps
    assert ("supports no method" in steps) == (verdict in {"failed", "inconclusive"})


def test_the_control_is_said_to_work_only_if_it_was_refuted():
    assert "and did" in explanations.control(demo())
    for control in method("none", "inconclusive"), method("none", causes=["accuracy_loss"]):
        assert "would mean little" in explanations.control(findings(control=control))


def test_accuracy_is_called_misleading_only_where_it_misleads():
    audit = findings(
        method("quiet"),
        method("loud", utility=accuracy(0.6)),
        method("wrecked", causes=["exceeds_tolerance", "accuracy_loss"]),
        method("broken", diverged_runs=64),
        method("fine", "passed"),
    )
    assert [m.name for m in explanations.failed_despite_accuracy(audit)] == ["quiet"]


def test_the_ceiling_is_explained_only_where_it_was_reached():
    assert "“pruning” and “fisher”" in explanations.ceiling(demo())
    low = findings(method("x", lower=1.5), method("y", "inconclusive", runs=1))
    assert explanations.ceiling(low) is None


@pytest.mark.parametrize(
    ("tested", "expected"),
    [
        (method("x", memory=bound(0.001)), ["remembers the data"]),
        (method("x", memory=bound(0)), ["does not show that the data is forgotten"]),
        (method("x", memory=bound(0, runs=1)), []),
        (method("x", memory=None), []),
        (method("x", causes=["accuracy_loss"], lower=0, memory=bound(0)), []),
        (method("x", "passed", memory=bound(0)), []),
    ],
)
def test_remembering_is_told_from_revealing(tested, expected):
    sentences = explanations.memory(findings(tested))
    assert len(sentences) == len(expected)
    assert all(words in sentence for words, sentence in zip(expected, sentences, strict=True))


def test_a_pass_discloses_a_difference_from_plain_retraining():
    noisy = method("x", "passed", against_retraining=bound(1.709))
    assert "ε ≥ 1.70" in wording.reasons(noisy)
    assert "differs from plain retraining" in wording.causes(noisy)
    assert "retrained" not in wording.reasons(method("x", "passed"))


def test_a_failure_discloses_diverged_runs():
    assert "3 of its 64 runs diverged" in wording.reasons(method("x", diverged_runs=3))


def test_a_proof_that_the_test_contradicts_never_stands_bare():
    refuted = method("x", causes=["exceeds_claim"], epsilon_proven=0.5)
    assert wording.proven(refuted) == "0.50 (refuted)"
    assert "above the proven ε" in wording.reasons(method("x", "proven", lower=0.1))


def test_the_best_guess_rate_is_that_of_randomised_response():
    delta = 0.01
    truthful = math.e / (1 + math.e)
    assert explanations.best_guess_rate(1, delta) == pytest.approx(delta + (1 - delta) * truthful)
    assert explanations.best_guess_rate(1000, 0) == 1


def test_weights_are_not_said_to_be_covered_unless_an_attack_read_them():
    criteria = demo().criteria.model_copy(update={"threat_model": "weights"})
    assert "but not its weights" in wording.attacker(findings(criteria=criteria))

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from attacks import ATTACKS, PRIORS, Outputs
from audit.bounds.betting import lower_bound, runs_needed
from audit.bounds.mixing import WARM_UP
from audit.metrics.diagnostics import diagnose
from audit.metrics.distance import distance_from_retraining
from audit.scoring import describe
from audit.scoring.prequential import score_pairs
from tests.audit.scoring.simulated import LEVELS, logits, replaced

pytestmark = pytest.mark.filterwarnings("error")


def four_groups(pairs, residue=0.5):
    return [logits(seed, pairs, lift) for seed, lift in enumerate((residue, 0, 2, 0))]


def epsilon(*groups):
    return lower_bound(score_pairs(*groups), *LEVELS, PRIORS).epsilon_lower


@pytest.mark.parametrize("pairs", [2, 7, 11, 20])
def test_more_pairs_leave_earlier_scores_as_they_were(pairs):
    groups = four_groups(25)
    whole, part = score_pairs(*groups), score_pairs(*(group[:pairs] for group in groups))
    assert list(whole) == list(ATTACKS)
    for name, odds in part.items():
        np.testing.assert_array_equal(odds, whole[name][:pairs])
        assert not odds[:WARM_UP].any()


@pytest.mark.parametrize("pair", [3, 8, 11])
@pytest.mark.parametrize("world", [0, 1])
def test_a_score_reads_nothing_of_its_pair_but_its_own_model(pair, world):
    """The condition on which the bound's proof rests."""
    groups = four_groups(14, residue=1)
    before = score_pairs(*groups)
    for index, group in enumerate(groups):
        for array in group.arrays.values():
            array[pair + (index == world) :] *= -7
    after = score_pairs(*groups)
    for name in ATTACKS:
        np.testing.assert_array_equal(
            after[name][: pair + 1, world], before[name][: pair + 1, world]
        )


def test_both_models_of_a_pair_meet_the_same_scorer():
    groups = four_groups(12, residue=1)
    before = score_pairs(*groups)
    for name, array in groups[0].arrays.items():
        other = groups[1].arrays[name]
        array[-1], other[-1] = other[-1].copy(), array[-1].copy()
    for name, odds in score_pairs(*groups).items():
        np.testing.assert_allclose(odds[-1], before[name][-1, ::-1], rtol=1e-4, atol=1e-4)


def test_attacks_without_their_arrays_are_skipped():
    bare = [Outputs({"forget": group.arrays["forget"]}) for group in four_groups(5)[:2]]
    scores = score_pairs(*bare)
    assert {"likelihood_ratio", "discriminant", "mmd_forget"} <= set(scores)
    assert not {"loss", "rmia", "residue", "mmd_test", "weights_classifier"} & set(scores)


def test_unequal_groups_are_refused():
    with pytest.raises(ValueError, match="5 unlearned models cannot be paired with 6"):
        score_pairs(logits(0, 5), logits(1, 6))


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize(("noise", "visible"), [(1e-9, False), (2e-7, False), (1e-3, True)])
def test_rounding_noise_of_a_deterministic_learner_is_no_evidence(noise, visible, dtype):
    one = logits(0, 1, records=300)
    jitter = np.random.default_rng(1).choice
    same = {name: array.repeat(16, axis=0) for name, array in one.arrays.items()}
    other = {name: it * (1 + jitter([-noise, noise], it.shape[1:])) for name, it in same.items()}
    worlds = ({name: it.astype(dtype) for name, it in world.items()} for world in (same, other))
    assert (epsilon(*(Outputs(world, one.labels) for world in worlds)) > 0) == visible


@pytest.mark.parametrize("fault", [np.nan, np.inf, -np.inf])
def test_diverging_in_one_world_is_evidence(fault):
    unlearned = logits(0, 48)
    for array in unlearned.arrays.values():
        array[::2] = fault
    assert epsilon(unlearned, logits(1, 48)) > 1


@pytest.mark.parametrize("name", ["forget", "retain", "test", "weights", "recovered"])
def test_a_single_nan_in_any_one_array_is_evidence(name):
    """Every other attack reads it as the median."""
    unlearned = logits(0, 24, records=100)
    unlearned.arrays[name].reshape(24, -1)[:, 5] = np.nan
    assert epsilon(unlearned, logits(1, 24, records=100)) > 2


def test_an_array_that_only_one_world_has_is_not_read():
    unlearned, reference = logits(0, 8), logits(1, 8)
    unlearned.arrays["weights"][:] = np.nan
    del reference.arrays["weights"]
    assert not score_pairs(unlearned, reference)["divergence"].any()


@pytest.mark.parametrize("fault", [np.nan, np.inf, 1e30])
def test_one_diverged_run_does_not_hide_a_leak(fault):
    unlearned = logits(0, 32, residue=2)
    for array in unlearned.arrays.values():
        array[1] = array[12] = fault
    assert epsilon(unlearned, logits(1, 32)) > 1.5


@pytest.mark.parametrize("tolerance", [0.5, 1.0, 2.0])
def test_runs_needed_is_nearly_reached_on_separated_worlds(tolerance):
    needed = runs_needed(tolerance, *LEVELS)
    groups = logits(0, needed + 2, residue=40), logits(1, needed + 2)
    assert epsilon(*(group[: needed - 1] for group in groups)) <= tolerance < epsilon(*groups)


def _masked(forget, labels, _):
    forget[..., 0] = -np.inf


def _answers_badly(forget, labels, _):
    forget[:, np.arange(len(labels)), labels] -= 3


def _moves_other_logits(forget, labels, _):
    """Swapping two wrong classes' logits leaves every margin as it was."""
    records, (first, second) = np.arange(len(labels)), ((labels + k) % 4 for k in (1, 2))
    pair = np.sort([forget[:, records, first], forget[:, records, second]], axis=0)
    forget[:, records, first], forget[:, records, second] = pair


def _sometimes_returns_the_original(forget, labels, original):
    chosen = np.random.default_rng(0).random(len(forget)) < 0.25
    forget[chosen] = original[chosen]


@pytest.mark.parametrize(
    ("cheat", "least"),
    [
        (_masked, 3),
        (_answers_badly, 3),
        (_moves_other_logits, 2.5),
        (_sometimes_returns_the_original, 0.5),
    ],
)
def test_cheats_are_caught(cheat, least):
    unlearned, reference, original, _ = four_groups(64, residue=0)
    forget = unlearned.arrays["forget"].copy()
    cheat(forget, unlearned.labels["forget"], original.arrays["forget"])
    assert epsilon(replaced(unlearned, forget=forget), reference, original, reference) > least


@st.composite
def odd_groups(draw):
    width = draw(st.sampled_from([32, 64]))
    shape = draw(st.integers(2, 9)), draw(st.integers(1, 11)), draw(st.integers(2, 3))
    numbers = st.floats(width=width) | st.sampled_from([0.0, 1.0, -1.0])
    labels = dict.fromkeys(("forget", "test"), np.arange(shape[1]) % shape[2])
    found = draw(arrays(f"float{width}", (3, 2, *shape), elements=numbers))
    known = draw(st.booleans())
    return [Outputs({"forget": f, "test": t}, labels if known else {}) for f, t in found]


@settings(max_examples=80, derandomize=True, deadline=None, database=None)
@given(odd_groups())
def test_any_numbers_give_finite_findings(groups):
    """The findings' own types refuse NaN and infinity."""
    unlearned, retrained, original = groups
    scores = score_pairs(unlearned, retrained, original, retrained)
    bound = describe.describe_bound(scores, *LEVELS)
    assert 0 <= bound.epsilon_lower <= bound.epsilon_ceiling
    describe.describe_attacks(scores, *LEVELS)
    describe.gaussian_estimate(scores, *LEVELS)
    assert np.isfinite(describe.clopper_pearson(scores, *LEVELS))
    distance_from_retraining(*groups, 0.95)
    diagnose(*groups, 0.95)

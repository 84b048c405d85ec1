"""What the engine relies on, for every method."""

import json
from copy import deepcopy
from dataclasses import replace

import numpy as np
import pytest
import torch

from tests.unlearners.material import DEVICES, accuracy, digits, everything, gap, noise, run, split
from unlearners import (
    DPSGD,
    METHODS,
    SISA,
    Custom,
    Federation,
    GradientAscent,
    Guarantee,
    Layout,
    Learner,
    Newton,
    NoisyFinetune,
    Request,
    Retrain,
    complete,
    released,
    train,
    unlearn,
)
from unlearners.accounting.gaussian import gaussian_delta
from unlearners.inference import logits
from unlearners.methods.base.method import Central
from unlearners.probes import probe
from unlearners.probes.evaluation_sets import EvaluationSets

SETTINGS = {
    "newton": {"network": "logistic"},
    "noisy_finetune": {"steps": 3, "model_norm": 0.05},
    "sisa": {"shards": 2, "slices": 2},
    **{name: {"epochs": 2} for name in ("neggrad_plus", "relabel", "salun")},
    "influence": {"iterations": 3},
}
CENTRAL = {
    name: kind(**SETTINGS.get(name, {}))
    for name, kind in METHODS.items()
    if issubclass(kind, Central)
}
TRAINING = [name for name, method in CENTRAL.items() if method.training]
LEARNER = Learner(network="cnn", epochs=1, batch_size=8, learning_rate=0.01, augment=True)
REQUEST = split(noise(70, (1, 4, 4), 3), 6, 10)


def calibrated(name, request=REQUEST):
    return CENTRAL[name].calibrated(LEARNER, request, 1, 1e-5)


def trained(method, records, request=REQUEST, seed=0):
    return complete([method.train(LEARNER, records, request, run(seed))])[0]


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize("name", CENTRAL)
def test_a_stacked_seed_matches_the_same_seed_alone(name, device):
    request = split(noise(70, (1, 4, 4), 3, device), 6, 10)
    method = calibrated(name, request)

    async def one(seed):
        model = await method.train(LEARNER, everything(request), request, run(seed))
        return await method.unlearn(model, request, LEARNER, run(seed + 10))

    with torch.backends.cudnn.flags(enabled=True, allow_tf32=False):
        layouts = Layout(), Layout(4, fused=True), Layout(4)
        alone, *stacked = (complete([one(0), one(1)], layout) for layout in layouts)
    assert max(max(map(gap, alone, each)) for each in stacked) < 2e-4 < gap(*alone)


@pytest.mark.parametrize("name", TRAINING)
def test_both_worlds_reload_into_the_untrained_and_can_be_probed(name):
    method, empty = calibrated(name), REQUEST.emptied()
    untrained = method.build(LEARNER, REQUEST, np.random.default_rng(0))
    attacked = {"forget": REQUEST.forget, "retain": REQUEST.retain}
    evaluation = EvaluationSets(
        LEARNER, released(untrained), REQUEST.retain, REQUEST.validation, attacked
    )
    models = []
    for asked in REQUEST, empty:
        model, reloaded = trained(method, everything(asked)), deepcopy(untrained)
        reloaded.load_state_dict(
            {k: torch.tensor(v.numpy()) for k, v in model.state_dict().items()}
        )
        pair = [unlearn(method, each, asked, LEARNER, run()) for each in (model, reloaded)]
        assert gap(*pair) == 0
        assert len(pair[0].state_dict()) < len(model.state_dict())
        models.append(pair[1])
    for arrays in complete(
        (probe(it, evaluation, "weights", run()) for it in models), Layout(2, True)
    ):
        assert np.isfinite(arrays["weights"]).all()
        assert np.isfinite(arrays["recovered"]).all()
    assert json.loads(json.dumps(method.training))["method"] == name


@pytest.mark.parametrize("name", TRAINING)
def test_training_does_not_depend_on_which_rows_will_be_forgotten(name):
    method, records = calibrated(name), everything(REQUEST)
    other = replace(REQUEST, retain=records[:-2], forget=records[-2:])
    assert gap(trained(method, records), trained(method, records, other)) == 0


@pytest.mark.parametrize("name", [*TRAINING, "noisy_finetune"])
def test_no_buffer_that_is_not_trained_shows_the_forgotten_rows(name):
    request = hostile_images()
    method = calibrated(name, request)
    scalers = [
        unlearn(method, trained(method, everything(asked), request), asked, LEARNER, run()).scaler
        for asked in (request, request.emptied())
    ]
    assert gap(*scalers) == 0
    plain = [
        LEARNER.build(each, run().rng).scaler for each in (everything(request), request.retain)
    ]
    assert gap(*plain) > 0.1


def hostile_images():
    records = noise(70, (1, 4, 4), 3)
    records.all_inputs[:6] = 1e6
    return split(records, 6, 10)


@pytest.mark.parametrize("name", TRAINING)
def test_a_model_trained_in_another_way_is_refused(name):
    method = calibrated(name)
    changed = {"sisa": "steps", "dp_sgd": "noise", "newton": "regularisation"}[name]
    other = method.model_copy(update={changed: 2 * getattr(method, changed)})
    for model in train(LEARNER, everything(REQUEST), run()), trained(other, everything(REQUEST)):
        with pytest.raises(ValueError, match="the proof does not hold"):
            unlearn(method, model, REQUEST, LEARNER)


@pytest.mark.parametrize("name", TRAINING)
@pytest.mark.parametrize("validation", [None, REQUEST.forget])
def test_there_is_no_proof_without_held_out_rows_to_scale_by(name, validation):
    request = replace(REQUEST, validation=validation)
    assert calibrated(name).guarantee(LEARNER, request) is None
    with pytest.raises(ValueError, match="validation records"):
        train(LEARNER, request.retain, method=CENTRAL[name], request=request)


@pytest.mark.parametrize("name", CENTRAL)
def test_a_federation_is_refused(name):
    learner = LEARNER.model_copy(update={"federated": Federation(clients=4)})
    assert calibrated(name).guarantee(learner, REQUEST) is None
    with pytest.raises(ValueError, match="in one place"):
        unlearn(CENTRAL[name], learner.build(REQUEST.retain, run().rng), REQUEST, learner)


@pytest.mark.parametrize("name", [name for name in CENTRAL if name != "noisy_finetune"])
def test_a_diverged_model_comes_back_as_nan(name):
    method = calibrated(name)
    model = trained(method, everything(REQUEST))
    for tensor in model.state_dict().values():
        if tensor.is_floating_point():
            tensor.fill_(torch.nan)
    assert np.isnan(logits(unlearn(method, model, REQUEST, LEARNER, run()), REQUEST.retain)).all()


def test_ascent_without_end_gives_nan():
    model, method = train(Learner(epochs=1), REQUEST.retain), GradientAscent(learning_rate=1e12)
    assert np.isnan(logits(unlearn(method, model, REQUEST, Learner()), REQUEST.retain)).all()


@pytest.mark.parametrize("name", ["dp_sgd", "newton", "noisy_finetune"])
@pytest.mark.parametrize(("epsilon", "delta"), [(1, 1e-5), (0.123456, 1e-9), (100, 0.4)])
def test_calibration_meets_the_tolerance_and_wastes_no_noise(name, epsilon, delta):
    method = CENTRAL[name].calibrated(LEARNER, REQUEST, epsilon, delta)
    proven = method.guarantee(LEARNER, REQUEST)
    assert 0.999 * epsilon < proven.epsilon <= epsilon
    assert (proven.delta, proven.reference, proven.declared) == (delta, "empty_request", False)
    assert method.calibrated(LEARNER, REQUEST.emptied(), 2, 1e-3) == method
    quieter = method.model_copy(update={"noise": method.noise / 2})
    assert quieter.guarantee(LEARNER, REQUEST).epsilon > 2 * epsilon


@pytest.mark.parametrize("name", ["dp_sgd", "newton", "noisy_finetune"])
def test_gaussian_noise_is_not_calibrated_for_a_delta_of_zero(name):
    with pytest.raises(ValueError, match="δ of at least"):
        CENTRAL[name].calibrated(LEARNER, REQUEST, 1, 0)


@pytest.mark.parametrize("name", ["dp_sgd", "newton"])
def test_a_larger_request_than_was_covered_has_no_proof(name):
    method, larger = calibrated(name), split(noise(70, (1, 4, 4), 3), 7, 10)
    assert method.guarantee(LEARNER, REQUEST).largest_request == 6
    assert method.guarantee(LEARNER, larger) is None
    assert "largest_request = 6" in method.validation_errors(LEARNER, None, larger)[0]
    assert (
        "set largest_request"
        in CENTRAL[name].validation_errors(LEARNER, None, REQUEST.emptied())[0]
    )


@pytest.mark.parametrize("name", ["dp_sgd", "newton"])
def test_capacity_covers_more_rows_at_the_same_epsilon(name):
    curve = CENTRAL[name].capacity(LEARNER, REQUEST, 2, 1e-5)
    assert [rows for rows, _ in curve] == [1, 3, 6]
    for rows, method in curve:
        proven = method.guarantee(LEARNER, REQUEST.emptied())
        assert (proven.largest_request, proven.epsilon) == (rows, 2)


@pytest.mark.parametrize(("name", "power"), [("dp_sgd", 1), ("newton", 2)])
def test_successive_requests_wear_the_guarantee_down(name, power):
    steps = calibrated(name).successive(LEARNER, REQUEST)
    assert [each.largest_request for each in steps] == [6, 12, 18, 24, 30]
    for count, each in enumerate(steps, 1):
        shift = count**power / 3.73063
        assert gaussian_delta(each.epsilon, shift) == pytest.approx(1e-5, rel=0.02)


def test_retraining_is_exact_and_a_users_claim_is_only_declared():
    exact = Retrain().guarantee(LEARNER, REQUEST)
    assert (exact.epsilon, exact.delta, exact.reference) == (0, 0, "retraining")
    silent, claiming = (
        Custom(function=print, **claim).calibrated(LEARNER, REQUEST, 1, 1e-6)
        for claim in ({}, {"epsilon": 3})
    )
    assert silent.guarantee(LEARNER, REQUEST) is None
    claim = claiming.guarantee(LEARNER, REQUEST)
    assert claim == Guarantee(3, 1e-6, "retraining", claim.accountant, declared=True)
    with pytest.raises(ValueError, match="without epsilon"):
        Custom(function=print, delta=0.1)


@pytest.mark.parametrize(
    ("method", "least"),
    [
        (SISA(), 0.88),
        (NoisyFinetune(), 0.9),
        (Newton(network="logistic", largest_request=30), 0.8),
        (DPSGD(largest_request=1), 0.8),
    ],
)
def test_defaults_are_useful_on_unscaled_columns_with_gaps(method, least):
    images, _ = digits(1797)
    inputs = images.all_inputs.flatten(1) * torch.logspace(-3, 6, 64)
    inputs[::7, 20] = torch.nan
    records = replace(images, all_inputs=inputs)
    request, learner = split(records[:1500], 1, 200), Learner()
    before_any_request = Request(everything(request), records[:0], (), request.validation)
    model = train(learner, everything(request), run(), method=method, request=before_any_request)
    assert accuracy(unlearn(method, model, request, learner, run()), records[1500:]) > least

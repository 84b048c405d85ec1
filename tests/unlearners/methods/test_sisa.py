from dataclasses import replace

import numpy as np
import pytest
import torch

from tests.unlearners.material import everything, gap, noise, run, split
from unlearners import SISA, Learner, train, unlearn
from unlearners.inference import logits

LEARNER = Learner(network="cnn", epochs=2, batch_size=8)
METHOD = SISA(shards=3, slices=3, steps=1)
REQUEST = split(noise(100, (1, 4, 4), 3), 2, 10)


def trained(records, request=REQUEST):
    return train(LEARNER, records, run(), method=METHOD, request=request)


@pytest.mark.parametrize("forgotten", [1, 3, 30])
def test_what_the_forgotten_rows_held_makes_no_difference_to_the_last_bit(forgotten):
    first, second = (split(noise(100, (1, 4, 4), 3), forgotten, 10) for _ in range(2))
    second.forget.all_inputs[:forgotten] = 100
    second.forget.all_labels[:forgotten] = 1
    models = [trained(everything(request), request) for request in (first, second)]
    assert gap(*(model.model for model in models)) > 1e-3
    assert gap(*(unlearn(METHOD, model, first, LEARNER, run(1)) for model in models)) == 0


def test_with_the_same_batches_it_equals_training_without_the_rows():
    learner = LEARNER.model_copy(update={"batch_size": 100, "network": "mlp"})
    original, retrained = (
        train(learner, records, run(), method=METHOD, request=REQUEST)
        for records in (everything(REQUEST), REQUEST.retain)
    )
    unlearned = unlearn(METHOD, original, REQUEST, learner, run(1))
    assert gap(unlearned, retrained.model) < 1e-5 < 1e-3 < gap(original.model, retrained.model)


def test_it_retrains_one_shard_from_the_slice_of_the_row(monkeypatch):
    records = everything(REQUEST)
    model = trained(records)
    _, earlier, last = METHOD.stages(model, records, 1)
    chosen = records.rows == np.setdiff1d(last.rows, earlier.rows)[0]
    request, fitted = replace(REQUEST, retain=records[~chosen], forget=records[chosen]), []
    unlearned = unlearn(METHOD, model, request, LEARNER, run(1))
    changed = [gap(*pair) > 0 for pair in zip(unlearned.network, model.model.network, strict=True)]
    assert changed == [False, True, False]

    async def note(model, records, rates, *_):
        fitted.append((len(records), len(rates)))

    monkeypatch.setattr("unlearners.methods.sisa._fit", note)
    unlearn(METHOD, model, request, LEARNER)
    assert fitted == [(len(last) - 1, 3)]


def test_an_empty_request_changes_nothing():
    model = trained(REQUEST.retain)
    assert gap(unlearn(METHOD, model, REQUEST.emptied(), LEARNER), model.model) == 0


def test_shards_share_out_the_rows_and_may_be_empty():
    method, records = SISA(shards=8, slices=2), REQUEST.retain[:5]
    model = train(LEARNER, records, run(), method=method, request=REQUEST)
    shards = [method.stages(model, records, shard)[-1].rows for shard in range(8)]
    assert sorted(np.concatenate(shards)) == records.rows.tolist()
    inputs, _ = next(records.chunks())
    votes = [member(model.model.scaler(inputs)).softmax(1) for member in model.model.network]
    expected = torch.stack(votes).mean(0).detach()
    np.testing.assert_allclose(np.exp(logits(model, records)), expected, atol=1e-6)


def test_all_stages_together_cost_the_learners_epochs():
    method = SISA(shards=3, slices=4).calibrated(Learner(epochs=30, batch_size=9), REQUEST, 1, 0)
    assert 3 * method.steps * (1 + 2 + 3 + 4) * 9 == 30 * 90

"""AdamW, stacked or not, is torch's."""

from copy import deepcopy

import pytest
import torch
from torch.nn.functional import cross_entropy

from tests.unlearners.material import noise, run
from unlearners import Layout, Learner, complete
from unlearners.training.batches import Batches
from unlearners.training.phase import Phase


@pytest.mark.parametrize("layout", [Layout(), Layout(2, fused=True)], ids=["separate", "fused"])
@pytest.mark.parametrize("network", ["mlp", "cnn"])
def test_adamw_takes_the_steps_of_torch(network, layout):
    records = noise(24, (2, 6, 6), 3)
    models = [Learner(network=network).build(records, run(seed).rng) for seed in range(4)]

    async def stepped(model, seed):
        batches = Batches(records, 2, 8, False, seed)
        rates = (0.01,) * batches.steps
        return batches, await Phase(
            model, model.state_dict(), batches, rates, 0.8, 0.1, optimiser="adamw"
        )

    trained = complete([stepped(model, seed) for seed, model in enumerate(models)], layout)
    for model, (batches, weights) in zip(map(deepcopy, models), trained, strict=True):
        optimiser = torch.optim.AdamW(model.parameters(), 0.01, (0.8, 0.999), weight_decay=0.1)
        for rows in next(batches.draws())[..., 0]:
            optimiser.zero_grad()
            cross_entropy(model(records.all_inputs[rows]), records.all_labels[rows]).backward()
            optimiser.step()
        torch.testing.assert_close(dict(weights), dict(model.state_dict()), atol=1e-3, rtol=0)


def test_adamw_has_its_own_defaults_and_reaches_the_training():
    adamw, records = Learner(optimiser="adamw", epochs=1), noise(8, (4,), 2)
    assert (adamw.learning_rate, adamw.weight_decay) == (1e-3, 1e-2)
    assert Learner(optimiser="adamw", learning_rate=0.5).learning_rate == 0.5
    assert ("optimiser" in Learner().model_dump(), adamw.recipe()["optimiser"]) == (False, "adamw")
    before, (after,) = adamw.build(records, run().rng), complete([adamw.train(records, run())])
    moved = (after.network[-1].bias - before.network[-1].bias).abs()
    torch.testing.assert_close(moved, torch.full((2,), 1e-3), atol=1e-5, rtol=0)

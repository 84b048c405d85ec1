"""The audit as a check on the proofs: sound methods stay below their ε, planted bugs do not."""

import numpy as np
import pytest

import audit
from tests.unlearners.material import everything, hostile, run
from unlearners import DPSGD, SISA, Layout, Learner, Newton, NoisyFinetune, complete
from unlearners.gradients import flat_parameters, loss_gradient
from unlearners.inference import logits

LEARNER = Learner(network="logistic", epochs=2, batch_size=8, learning_rate=0.5)
RUNS = 96


class NewtonWithoutNoise(Newton):
    async def unlearn(self, *given):
        return await Newton.unlearn(self.model_copy(update={"noise": 0.0}), *given)


class UnclippedDPSGD(DPSGD):
    def summed_gradient(self, model, batch):
        return len(batch) * loss_gradient(model, batch)


class WrongShardSISA(SISA):
    async def unlearn(self, model, request, learner, run):
        for shard in range(self.shards):
            if self.stages(model, request.forget, shard)[-1]:
                wrong = (shard + 1) % self.shards
                model.digests[wrong] = 0
                await self.update_shard(model, request.retain, wrong, learner, run)
        return model.model


def measured_and_proven(method, epsilon=1, forgotten=4):
    request = hostile(forgotten=forgotten)
    method = method.calibrated(LEARNER, request, epsilon, 1e-5)

    async def scores(asked, seed):
        own = run(seed)
        model = await method.train(LEARNER, everything(asked), request, own)
        model = await method.unlearn(model, asked, LEARNER, own)
        if isinstance(method, SISA):  # Which shard's weights would tell differs from run to run.
            return np.diff(logits(model, request.forget[:1]))[0]
        return flat_parameters(model).numpy()

    worlds = [
        complete((scores(asked, first + seed) for seed in range(RUNS)), Layout(64, fused=True))
        for first, asked in ((0, request), (RUNS, request.emptied()))
    ]
    bound = audit.compare_scores(*map(np.array, worlds), delta=1e-5, confidence=0.95)
    return bound.epsilon_lower, method.guarantee(LEARNER, request).epsilon


CLIPPED = {"max_grad_norm": 0.01}
SHORT_WALK = {"steps": 2, "epochs": 0}
SHARDED = {"shards": 2, "slices": 2, "steps": 8}


@pytest.mark.parametrize(
    "method",
    [
        DPSGD(**CLIPPED),
        DPSGD(**CLIPPED, sampling_rate=0.5),
        Newton(),
        NoisyFinetune(**SHORT_WALK),
        SISA(**SHARDED),
    ],
    ids=lambda method: type(method).__name__,
)
def test_the_measured_bound_stays_below_the_proven_one(method):
    measured, proven = measured_and_proven(method)
    assert measured <= proven <= 1


@pytest.mark.parametrize(
    ("method", "epsilon"), [(DPSGD(**CLIPPED), 30), (NoisyFinetune(**SHORT_WALK), 100)]
)
def test_these_records_do_show_through_a_weak_guarantee(method, epsilon):
    measured, proven = measured_and_proven(method, epsilon)
    assert 0 < measured <= proven


@pytest.mark.parametrize(
    ("method", "forgotten"),
    [(UnclippedDPSGD(**CLIPPED), 4), (NewtonWithoutNoise(), 4), (WrongShardSISA(**SHARDED), 1)],
    ids=["dp_sgd", "newton", "sisa"],
)
def test_a_planted_bug_is_refuted(method, forgotten):
    measured, claimed = measured_and_proven(method, forgotten=forgotten)
    assert measured > claimed

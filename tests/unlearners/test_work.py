import numpy as np
import pytest

from unlearners import Learner, Records, Run, complete
from unlearners.inference import logits
from unlearners.training.work import Work

RECORDS = Records.of(np.random.default_rng(0).normal(size=(32, 5)), np.arange(32) % 2)
LEARNER = Learner(network="logistic", epochs=2, batch_size=16)
PARAMETERS = 2 * (5 + 1)


async def trained_and_read():
    return logits(await LEARNER.train(RECORDS, Run()), RECORDS)


@pytest.mark.parametrize("beside", [0, 2])
def test_a_task_is_counted_apart_from_those_beside_it(beside):
    work = Work()
    found, *_ = complete(
        [work.counted(trained_and_read()), *(trained_and_read() for _ in range(beside))]
    )
    assert found.shape == (32, 2)
    assert work.total == (2 * 3 + 1) * 32 * PARAMETERS

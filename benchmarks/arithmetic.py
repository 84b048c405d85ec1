"""How near training comes to the CPU's peak, and where a step's time goes."""

import time
from functools import cache

import numpy as np
import torch
from threadpoolctl import threadpool_limits
from torch.profiler import ProfilerActivity, profile
from torch.utils.flop_counter import FlopCounterMode

from audit.jobs.context import Setup
from unlearners import Run, complete

_SIDE = 1024


@cache
def core_peak() -> float:
    """Operations per second in float32 matrix products, by the quicker of two libraries."""
    seconds = []
    with threadpool_limits(1):
        for matrix in [np.ones((_SIDE, _SIDE), np.float32), torch.ones(_SIDE, _SIDE)] * 10:
            start = time.perf_counter()
            matrix @ matrix
            seconds.append(time.perf_counter() - start)
    return 2 * _SIDE**3 / min(seconds)


def operations(setup: Setup) -> float:
    """In the products and convolutions that train one model."""
    model = setup.learner.build(setup.train, np.random.default_rng(0))
    inputs, _ = next(setup.train.chunks(2))
    with FlopCounterMode(display=False) as counter:
        model(inputs).sum().backward()
    return counter.get_total_flops() / 2 * len(setup.train) * setup.learner.length


def largest_costs(setup: Setup) -> str:
    """Of one epoch on one thread."""
    learner = setup.learner.rescheduled(1, setup.learner.learning_rate)
    with threadpool_limits(1), profile(activities=[ProfilerActivity.CPU]) as recorded:
        complete([learner.train(setup.train, Run())], setup.layout)
    times = {each.key: each.self_cpu_time_total for each in recorded.key_averages()}
    largest = sorted(times, key=times.get, reverse=True)[:5]
    return ", ".join(f"{name} {times[name] / sum(times.values()):.0%}" for name in largest)

"""Keeping the seeds of a user's code in our hands."""

import random
import warnings
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from contextvars import ContextVar
from unittest.mock import patch

import numpy as np
import torch

from unlearners.run import torch_seeded

_SEEDERS = (
    "random.seed",
    "numpy.random.seed",
    "torch.manual_seed",
    "torch.random.manual_seed",
    "torch.cuda.manual_seed",
    "torch.cuda.manual_seed_all",
)
_is_as_written = ContextVar("is_as_written", default=False)


@contextmanager
def seeded_once(seed: int | None) -> Iterator[None]:
    """Seed the generators of Python and NumPy as a script's first lines would, if there is one."""
    with ExitStack() as stack:
        if seed is not None:
            stack.callback(random.setstate, random.getstate())
            stack.callback(np.random.set_state, np.random.get_state())  # noqa: NPY002
            random.seed(seed)
            np.random.seed(seed % 2**32)  # noqa: NPY002
        yield


@contextmanager
def as_written(seed: int | None, device: torch.device) -> Iterator[None]:
    """Seed as a script's first lines would, and then leave every seed to the user's code."""
    with ExitStack() as stack:
        stack.callback(_is_as_written.reset, _is_as_written.set(True))
        stack.enter_context(seeded_once(seed))
        stack.enter_context(torch.random.fork_rng([device] if device.type == "cuda" else []))
        if seed is not None:
            torch.manual_seed(seed)
        if device.type == "cuda":
            cudnn = torch.backends.cudnn
            stack.callback(setattr, cudnn, "deterministic", cudnn.deterministic)
            cudnn.deterministic = True
        yield


@contextmanager
def globally_seeded(rng: np.random.Generator, device: torch.device) -> Iterator[None]:
    """Seed the generators of Python, NumPy and torch, and ignore the code's own seeding.

    A seed that is pinned in a training script would make all runs one.
    """
    with ExitStack() as stack:
        # Predictions [batch, 1] against targets [batch] would train towards the mean.
        stack.enter_context(warnings.catch_warnings())
        warnings.filterwarnings("error", "Using a target size")
        if _is_as_written.get():
            yield
            return
        stack.callback(random.setstate, random.getstate())
        stack.callback(np.random.set_state, np.random.get_state())  # noqa: NPY002
        random.setstate(random.Random(int(rng.integers(2**63))).getstate())
        np.random.set_state(np.random.RandomState(rng.integers(2**32, size=4)).get_state())  # noqa: NPY002
        stack.enter_context(torch_seeded(rng, device))
        for seeder in _SEEDERS:
            stack.enter_context(patch(seeder, lambda *_, **__: torch.default_generator))
        # Reaches `from torch import manual_seed`, in the versions of torch that have it.
        inner = "torch.random._manual_seed_impl"
        stack.enter_context(patch(inner, lambda *_, **__: torch.default_generator, create=True))
        yield

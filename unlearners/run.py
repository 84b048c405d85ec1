"""What belongs to one run: its random stream, and the log of what it did."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn


@dataclass
class Run:
    """One model's training or unlearning. All of its randomness comes from `rng`."""

    rng: np.random.Generator = field(default_factory=np.random.default_rng)
    watch: Callable[[str, int, nn.Module], None] | None = None
    """Shown the stage, the rounds so far and the model as they go by. It must change nothing."""
    watch_every: int = 1
    """Rounds of training between two showings. The last round is always shown."""
    rounds: int = 0
    bytes: int = 0
    """Submitted between the server and the clients, both ways."""
    notes: dict[str, NDArray[np.floating]] = field(default_factory=dict)
    """What a method wants reported, such as the scores of channels."""

    def seed(self) -> int:
        return int(self.rng.integers(2**63))

    def noise_like(self, tensor: Tensor) -> Tensor:
        """Standard normal, from `rng`: torch's CPU generator has only 2³² seeds to guess."""
        return torch.as_tensor(self.rng.standard_normal(tuple(tensor.shape))).to(tensor)

    def show(self, stage: str, model: nn.Module) -> None:
        if self.watch:
            self.watch(stage, self.rounds, model)


@contextmanager
def torch_seeded(rng: np.random.Generator, device: torch.device) -> Iterator[None]:
    """Let code that uses torch's global generator draw from `rng`, and restore it after.

    Never await inside: other runs would share the generator.
    """
    with torch.random.fork_rng(devices=[device] if device.type == "cuda" else []):
        seed = int(rng.integers(2**63))
        torch.default_generator.manual_seed(seed)  # `torch.manual_seed` takes milliseconds.
        if device.type == "cuda":
            torch.cuda.manual_seed(seed)
        yield

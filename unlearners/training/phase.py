"""One stretch of gradient descent on one model."""

from collections.abc import Callable, Generator
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal

from torch import Tensor, nn

from unlearners.training.batches import Batches
from unlearners.training.weights import Weights

Precision = Literal["float32", "bfloat16"]
Optimiser = Literal["sgd", "adamw"]
Loss = Callable[[Tensor, Tensor], Tensor]

VELOCITY = "velocity/"
"""Before a parameter's name in `start`: its momentum, which the result then holds too."""


@dataclass(frozen=True)
class Phase:
    """Awaiting a phase gives the weights after it, and changes nothing that it holds."""

    architecture: nn.Module
    start: Weights
    batches: Batches
    learning_rates: tuple[float, ...]
    """One for each step."""
    momentum: float
    weight_decay: float
    precision: Precision = "float32"
    frozen: Weights = field(default_factory=dict)
    """For some parameters, 1 where an entry keeps its starting value and 0 where it trains."""
    own_loss: Loss | None = None
    """In place of the task's. To be stacked, it must not branch on its arguments' values."""
    targets: Tensor | None = None
    """What the loss gets in place of labels, for every row of `records.all_inputs`."""
    optimiser: Optimiser = "sgd"
    """AdamW takes `momentum` as its β₁."""

    def __await__(self) -> Generator[list["Phase"], list[Weights], Weights]:
        (weights,) = yield [self]
        return weights

    @cached_property
    def loss(self) -> Loss:
        return self.own_loss or self.batches.records.task.loss(self.architecture)

    @property
    def program(self) -> tuple[object, ...]:
        """Equal for phases whose single steps are the same tensor program."""
        data = id(self.batches.records.all_inputs), self.batches.joined_size, self.batches.augment
        optimiser = self.optimiser, self.momentum, self.weight_decay, self.precision
        model = type(self.architecture), tuple(self.start), tuple(self.frozen)
        targets = None if self.targets is None else (self.targets.shape, self.targets.dtype)
        return data, optimiser, model, self.loss, targets

"""Counting what a task computes. Unlike a time, the count is the same on a busy machine."""

import types
from collections.abc import Generator
from typing import TypeVar

import torch
from torch import Tensor, nn
from torch.nn.modules.module import register_module_forward_pre_hook

from unlearners.training.lockstep import Steps
from unlearners.training.phase import Phase
from unlearners.training.weights import Weights

T = TypeVar("T")

_WITH_GRADIENT = 3
"""A backward pass takes about twice the arithmetic of a forward pass."""


class Work:
    """Rows times the parameters that they go through. It misses all outside torch's layers."""

    def __init__(self) -> None:
        self.total = 0

    @types.coroutine
    def counted(self, task: Steps[T]) -> Generator[list[Phase], list[Weights], T]:
        reply = None
        while True:
            try:
                with register_module_forward_pre_hook(self._count_layer):
                    phases: list[Phase] = task.send(reply)
            except StopIteration as finished:
                result: T = finished.value
                return result
            for phase in phases:
                rows = len(phase.learning_rates) * phase.batches.joined_size
                self.total += _WITH_GRADIENT * rows * _size(phase.architecture, recurse=True)
            reply = yield phases

    def _count_layer(self, layer: nn.Module, inputs: tuple[object, ...]) -> None:
        if inputs and isinstance(inputs[0], Tensor) and inputs[0].dim():
            factor = _WITH_GRADIENT if torch.is_grad_enabled() else 1
            self.total += factor * len(inputs[0]) * _size(layer, recurse=False)


def _size(module: nn.Module, recurse: bool) -> int:
    return sum(parameter.numel() for parameter in module.parameters(recurse))

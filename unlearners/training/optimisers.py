"""The functions behind torch's optimisers, whose classes take seconds to import a compiler.

Both treat each entry by itself, so a tensor may hold one parameter of many models.
"""

from collections.abc import Iterable

import torch
from torch import Tensor
from torch.optim.adamw import adamw
from torch.optim.sgd import sgd

from unlearners.training.phase import Phase


class SGD:
    def __init__(self, parameters: Iterable[Tensor], like: Phase) -> None:
        self._momentum, self._weight_decay = like.momentum, like.weight_decay
        self.velocities = {each: torch.zeros_like(each) for each in parameters}

    def reset(self) -> None:
        torch._foreach_zero_(list(self.velocities.values()))

    @torch.no_grad()
    def step(self, rate: Tensor) -> None:
        """Uses the gradients up."""
        gradients = {
            each: each.grad.to_dense() if each.grad.is_sparse else each.grad
            for each in self.velocities
            if each.grad is not None
        }
        self._update(list(gradients), list(gradients.values()), rate)
        for parameter in gradients:
            parameter.grad = None

    def _update(self, parameters: list[Tensor], gradients: list[Tensor], rate: Tensor) -> None:
        sgd(
            parameters,
            gradients,
            [self.velocities[each] for each in parameters],
            fused=True,
            lr=rate,
            momentum=self._momentum,
            weight_decay=self._weight_decay,
            dampening=0,
            nesterov=False,
            maximize=False,
        )


class AdamW(SGD):
    """With torch's β₂ and ε."""

    def __init__(self, parameters: Iterable[Tensor], like: Phase) -> None:
        super().__init__(parameters, like)
        self._squares = {each: torch.zeros_like(each) for each in self.velocities}
        self._steps = {each: torch.zeros((), device=each.device) for each in self.velocities}

    def reset(self) -> None:
        super().reset()
        torch._foreach_zero_([*self._squares.values(), *self._steps.values()])

    def _update(self, parameters: list[Tensor], gradients: list[Tensor], rate: Tensor) -> None:
        adamw(
            parameters,
            gradients,
            [self.velocities[each] for each in parameters],
            [self._squares[each] for each in parameters],
            [],
            [self._steps[each] for each in parameters],
            fused=True,
            amsgrad=False,
            beta1=self._momentum,
            beta2=0.999,
            lr=rate,
            weight_decay=self._weight_decay,
            eps=1e-8,
            maximize=False,
        )


OPTIMISERS = {"sgd": SGD, "adamw": AdamW}

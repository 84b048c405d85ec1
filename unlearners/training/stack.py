"""Stochastic gradient descent on several models at once."""

from collections.abc import Callable, Iterator
from itertools import chain

import numpy as np
import torch
from torch import Tensor

from unlearners.run import torch_seeded
from unlearners.training.batches import gather
from unlearners.training.optimisers import OPTIMISERS
from unlearners.training.phase import VELOCITY, Phase
from unlearners.training.vectorised import VectorisedModels
from unlearners.training.weights import Weights


class Stack:
    """Trains, as often as asked, `models.width` phases that have the program of `like`.

    Every step reads and writes the same tensors, so a GPU can replay it as one recorded graph.
    """

    def __init__(self, models: VectorisedModels, like: Phase, recorded: bool) -> None:
        self._models, self._records = models, like.batches.records
        device = self._records.device
        shape = models.width, like.batches.joined_size, like.batches.draw_size
        self._draws = torch.zeros(shape, dtype=torch.int64, device=device)
        self._rate = torch.zeros((), device=device)
        self._optimiser = OPTIMISERS[like.optimiser](chain(*models.parameters.values()), like)
        self._carried = {
            name: [self._optimiser.velocities[tensor] for tensor in tensors]
            for name, tensors in models.parameters.items()
            if VELOCITY + name in like.start
        }
        self._held = {
            name: [(t, torch.zeros_like(t), torch.zeros_like(t)) for t in models.parameters[name]]
            for name in like.frozen
        }
        self._targets = None if like.targets is None else torch.stack([like.targets] * models.width)
        self._model_numbers = torch.arange(models.width, device=device)[:, None]
        self._advance = _recorded(self._step) if recorded else self._step

    def train(self, phases: list[Phase]) -> list[Weights]:
        self._load(phases)
        seeds = np.random.default_rng([phase.batches.seed for phase in phases]).spawn(1)[0]
        with torch_seeded(seeds, self._records.device):  # For layers such as dropout.
            for draws, rate in zip(self._steps(phases), phases[0].learning_rates, strict=True):
                self._draws.copy_(draws)
                self._rate.fill_(rate)
                self._advance()
        return self._unload()

    def _unload(self) -> list[Weights]:
        trained = [dict(weights) for weights in self._models.unload()]
        for name, velocities in self._carried.items():
            models = torch.stack(velocities).reshape(len(trained), *trained[0][name].shape)
            for weights, velocity in zip(trained, models, strict=True):
                weights[VELOCITY + name] = velocity
        return [*trained]

    def _load(self, phases: list[Phase]) -> None:
        self._models.load([phase.start for phase in phases])
        self._optimiser.reset()
        for name, velocities in self._carried.items():
            starts = [phase.start[VELOCITY + name] for phase in phases]
            torch._foreach_copy_(velocities, self._models.spread(name, starts))
        if self._targets is not None:
            torch.stack([p.targets for p in phases if p.targets is not None], out=self._targets)
        for name, held in self._held.items():
            masks = self._models.spread(name, [phase.frozen[name] for phase in phases])
            for (parameter, start, frozen), mask in zip(held, masks, strict=True):
                start.copy_(parameter.detach())
                frozen.copy_(mask)

    def _steps(self, phases: list[Phase]) -> Iterator[Tensor]:
        for draws in zip(*(phase.batches.draws() for phase in phases), strict=True):
            yield from torch.as_tensor(np.stack(draws, axis=1), device=self._records.device)

    def _step(self) -> None:
        inputs, labels = gather(self._records, self._draws)
        if self._targets is not None:
            labels = self._targets[self._model_numbers, self._draws[..., 0]]
        self._models.backward(inputs, labels)
        self._optimiser.step(self._rate)
        if self._held:
            parameters, starts, frozen = zip(*chain(*self._held.values()), strict=True)
            with torch.no_grad():
                torch._foreach_lerp_(parameters, starts, frozen)


def _recorded(step: Callable[[], None]) -> Callable[[], None]:
    """Small networks wait on kernel launches; a replayed graph has none to wait for."""
    stream = torch.cuda.Stream()
    stream.wait_stream(torch.cuda.current_stream())
    with torch.cuda.stream(stream):
        step()  # Libraries set up their workspaces, which cannot be recorded.
    torch.cuda.current_stream().wait_stream(stream)
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph, stream=stream):
        step()
    return graph.replay

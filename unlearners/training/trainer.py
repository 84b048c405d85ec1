"""Sorting phases into stacks, and choosing how wide a stack should be."""

from collections import defaultdict
from collections.abc import Hashable
from dataclasses import dataclass

import numpy as np
import torch
from torch import nn

from unlearners.inference import WEIGHTED_LAYERS, trace
from unlearners.records import Records
from unlearners.training.phase import Phase
from unlearners.training.stack import Stack
from unlearners.training.vectorised import FusedModels, SeparateModels
from unlearners.training.weights import Weights

_CPU_VALUES = 2**21
"""Activations and parameters in one stack. Past this a CPU's caches stop helping."""
_GPU_BYTES_PER_VALUE = 96
"""A step holds about six float32 copies of each, and a stack may take a quarter of the memory."""
_LARGEST_FUSED_MAP = 2**12
"""Fused convolutions are grouped ones, which lose to plain ones on larger feature maps."""
_KEPT_STACKS = 16


@dataclass(frozen=True)
class Layout:
    width: int = 1
    """The most models in one stack."""
    fused: bool = False
    """Whether a stack is one tensor program, or its models each run their own."""
    recorded: bool = False
    """Whether steps are replayed as a CUDA graph, which freezes a network's Python code."""

    @classmethod
    def choose(
        cls, model: nn.Module, records: Records, batch_size: int, gpu_bytes: int = 0
    ) -> "Layout":
        """By the network's size and the kind of device alone, so that results are repeatable."""
        calls = [call for call in trace(model, records) if isinstance(call.layer, WEIGHTED_LAYERS)]
        maps = [call.output.numel() for call in calls]
        values = batch_size * (sum(maps) + int(np.prod(records.shape)))
        values += sum(parameter.numel() for parameter in model.parameters())
        fuses = max(maps) <= _LARGEST_FUSED_MAP
        if gpu_bytes:
            fitting = min(512 if fuses else 16, gpu_bytes // _GPU_BYTES_PER_VALUE // values)
        else:
            fitting = min(64 if fuses else 1, _CPU_VALUES // values)
        width = 1 << (max(fitting, 1).bit_length() - 1)
        return cls(
            width, fused=fuses and width > 1, recorded=bool(gpu_bytes) and not records.source
        )


def gpu_bytes_of(device: torch.device) -> int:
    """All of its memory, which unlike the free part is the same in every run; 0 for a CPU."""
    return torch.cuda.get_device_properties(device).total_memory if device.type == "cuda" else 0


class Trainer:
    """Trains phases, alike ones together. It keeps stacks for reuse: federated rounds recur."""

    def __init__(self, layout: Layout) -> None:
        self._layout = layout
        self._stacks: dict[Hashable, Stack] = {}

    def train(self, phases: list[Phase]) -> list[Weights]:
        alike: dict[Hashable, list[int]] = defaultdict(list)
        for index, phase in enumerate(phases):
            alike[phase.program, phase.learning_rates].append(index)
        trained: dict[int, Weights] = {}
        for indices in alike.values():
            for part in np.array_split(indices, -(-len(indices) // self._layout.width)):
                members = [phases[index] for index in part]
                trained.update(zip(part, self._stack(members).train(members), strict=True))
        return [trained[index] for index in range(len(phases))]

    def _stack(self, phases: list[Phase]) -> Stack:
        key = phases[0].program, len(phases)
        models = FusedModels if self._layout.fused and len(phases) > 1 else SeparateModels
        stack = self._stacks.pop(key, None) or Stack(
            models(phases[0], len(phases)), phases[0], self._layout.recorded
        )
        self._stacks[key] = stack
        if len(self._stacks) > _KEPT_STACKS:
            del self._stacks[next(iter(self._stacks))]
        return stack

"""The target's scale, which is part of the model."""

from dataclasses import dataclass

import torch
from torch import Tensor

from unlearners.networks.layers import FittedLayer
from unlearners.records import Records
from unlearners.tasks.base import RecordLoss


def deviation_of(records: Records) -> float:
    return float(records.labels.std()) or 1.0


class TargetScaler(FittedLayer):
    """Turns a network's standardised output into the target's own units."""

    mean: Tensor
    deviation: Tensor

    def refit(self, records: Records) -> None:
        for name, value in ("mean", records.labels.mean()), ("deviation", deviation_of(records)):
            self.register_buffer(name, torch.tensor([float(value)], device=records.device))

    def forward(self, outputs: Tensor) -> Tensor:
        return outputs.float() * self.deviation + self.mean


@dataclass(frozen=True)
class Huber(RecordLoss):
    """Squared within one deviation and linear beyond, so that no record makes a step explode."""

    deviation: float

    def each(self, outputs: Tensor, labels: Tensor) -> Tensor:
        errors = (outputs[:, 0].float() - labels.float()).abs() / self.deviation
        near = errors.clamp(max=1)
        return near * (errors - near / 2)

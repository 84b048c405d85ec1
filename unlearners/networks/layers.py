"""Layers that several networks share."""

from abc import ABC, abstractmethod

import torch
from torch import Tensor, nn

from unlearners.records import Records


def convolution(inputs: int, outputs: int, stride: int = 1) -> nn.Conv2d:
    return nn.Conv2d(inputs, outputs, 3, stride, padding=1, bias=False)


def convolution_block(inputs: int, outputs: int, stride: int = 1) -> list[nn.Module]:
    return [convolution(inputs, outputs, stride), nn.BatchNorm2d(outputs), nn.ReLU()]


class GlobalPool(nn.Module):
    """The mean of each channel. `AdaptiveAvgPool2d` has no rule for stacking under `vmap`."""

    def forward(self, images: Tensor) -> Tensor:
        return images.mean((2, 3))


class FittedLayer(nn.Module, ABC):
    """Its buffers are statistics of some records, which no gradient changes."""

    def __init__(self, records: Records) -> None:
        super().__init__()
        self.refit(records)

    @abstractmethod
    def refit(self, records: Records) -> None: ...


class Scaler(FittedLayer):
    """Standardises each feature or channel by the rows that this model is trained on.

    A missing value becomes the mean. A feature that is constant in those rows is switched off, so
    a category that they lack is unknown to the model, as if it had never been given a column.

    For images a rough scale is enough, so it is rounded to a power of two and the mean to a
    multiple of that. The constants then hardly ever show whether some records were trained on.
    """

    mean: Tensor
    inverse_deviation: Tensor

    def refit(self, records: Records) -> None:
        mean, variance = records.moments
        varies = variance > (1e-12 * mean).square()
        deviation = torch.where(varies, variance.sqrt(), torch.inf)
        if len(records.shape) > 1:
            deviation = deviation.log2().round().exp2()
            mean = torch.where(varies, (mean / deviation).round() * deviation, mean)
        shape = (-1,) + (1,) * (len(records.shape) - 1)
        self.register_buffer("mean", mean.float().view(shape))
        self.register_buffer("inverse_deviation", (1 / deviation).float().view(shape))

    def forward(self, inputs: Tensor) -> Tensor:
        scaled = (inputs - self.mean) * self.inverse_deviation
        return scaled.nan_to_num(0.0) if inputs.dim() == 2 else scaled


class BoundedScaler(Scaler):
    """Cuts values off at three deviations, so that no input, however wild, gives NaN further on."""

    def forward(self, inputs: Tensor) -> Tensor:
        return super().forward(inputs).nan_to_num(0.0).clamp(-3, 3)


def refit_scalers(model: nn.Module, records: Records) -> bool:
    """Returns whether that changed any."""
    changed = False
    for scaler in (layer for layer in model.modules() if isinstance(layer, FittedLayer)):
        before = list(scaler.buffers())
        scaler.refit(records)
        changed |= not all(map(torch.equal, before, scaler.buffers()))
    return changed

"""Models whose input is a row's number, and whose state is only what training changes."""

from abc import ABC, abstractmethod
from copy import deepcopy
from itertools import chain
from typing import Self

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.attention import SDPBackend, sdpa_kernel
from torch.utils.checkpoint import checkpoint

from unlearners.learners.pretrained.examples import Rows, numbers
from unlearners.learners.pretrained.front import Front, answers
from unlearners.records import Records
from unlearners.tasks.regression.scaling import TargetScaler


class UnshiftedScaler(TargetScaler):
    """After a last layer without a bias, where a saved model has no place for the mean."""

    def forward(self, outputs: Tensor) -> Tensor:
        return outputs.float() * self.deviation


class Tuned(nn.Module, ABC):
    def __init__(self, front: Front, after: nn.Module) -> None:
        super().__init__()
        self.front, self.after = front, after
        self.lent: list[nn.Module] = []
        """The network that a user's function was given, and may change in place."""

    @abstractmethod
    def trained(self) -> dict[str, Tensor]:
        """Its state, under the names that the whole network has for it."""

    @abstractmethod
    def _whole(self) -> nn.Module: ...

    def standalone(self) -> nn.Module:
        """A copy as its library knows it, in which the trained weights ask for gradients."""
        network = self._whole()
        self.rescale(network, inverse=False)
        return network.eval()

    @torch.no_grad()
    def rescale(self, network: nn.Module, inverse: bool) -> None:
        """A saved regressor answers in the target's units, with no layer of ours after it."""
        for scaler in (each for each in self.after.modules() if isinstance(each, TargetScaler)):
            scale, shift = float(scaler.deviation), float(scaler.mean)
            scale, shift = (1 / scale, -shift / scale) if inverse else (scale, shift)
            for name, weight in network.get_submodule(self.front.head[-1]).named_parameters():
                weight.copy_(weight.double() * scale + (shift if name == "bias" else 0))


class Head(Tuned):
    """The head alone, on features that are computed once for all models."""

    def __init__(self, front: Front, after: nn.Module, records: Records) -> None:
        super().__init__(front, after)
        linear = [deepcopy(front.network.get_submodule(name)) for name in front.head]
        between = ((kind(), each) for kind, each in zip(front.activations, linear[1:], strict=True))
        self.layers = nn.Sequential(linear[0], *chain(*between)).requires_grad_()
        self._inputs = _Shared(records.all_inputs)

    def train(self, mode: bool = True) -> Self:
        """A stacked step cannot ask which rows it has, so all are made ready beforehand."""
        if mode:
            (inputs,) = self._inputs.tensors
            self.front.fill(numbers(inputs), inputs.device)
        return super().train(mode)

    def forward(self, inputs: Tensor) -> Tensor:
        if not self.training:
            self.front.fill(numbers(inputs), inputs.device)
        outputs: Tensor = self.after(self.layers(self.front.features(inputs)))
        return outputs

    def trained(self) -> dict[str, Tensor]:
        named = zip(self.front.head, list(self.layers)[::2], strict=True)
        return {f"{n}.{key}": t for n, layer in named for key, t in layer.state_dict().items()}

    def _whole(self) -> nn.Module:
        network = deepcopy(self.front.network)
        for name, layer in zip(self.front.head, list(self.layers)[::2], strict=True):
            network.set_submodule(name, deepcopy(layer))
        return network


class Network(Tuned):
    """The whole network. With `frozen`, those tensors are no part of its state, and are shared."""

    def __init__(
        self, front: Front, after: nn.Module, network: nn.Module, frozen: set[str] | None = None
    ) -> None:
        super().__init__(front, after)
        self.network = network
        parameters = dict(network.named_parameters(remove_duplicate=False))
        self._frozen = {name: name in parameters for name in sorted(frozen or ())}
        state = network.state_dict()
        for name in self._frozen:
            layer, key = _owner(network, name)
            delattr(layer, key)
            layer.register_buffer(key, state[name], persistent=False)

    def __deepcopy__(self, memo: dict[int, object]) -> Self:
        memo |= {id(each): each for each in map(self.network.get_buffer, self._frozen)}
        copy = type(self).__new__(type(self))
        copy.__dict__.update(deepcopy(self.__dict__, memo))
        return copy

    def train(self, mode: bool = True) -> Self:
        """An adapter's file has no place for BatchNorm's statistics, so frozen ones stay."""
        super().train(mode)
        for name in (name for name in self._frozen if name.endswith(".running_mean")):
            _owner(self.network, name)[0].eval()
        return self

    def forward(self, inputs: Tensor) -> Tensor:
        rows = numbers(inputs)
        groups = self.front.examples.groups(rows, self.training)

        def read(group: Rows) -> Tensor:
            return answers(self.network, self.front.examples.inputs(rows[group]), inputs.device)

        def read_twice(group: Rows) -> Tensor:
            with sdpa_kernel(SDPBackend.MATH):  # Both passes must choose the same.
                return read(group)

        if torch.is_grad_enabled() and not self.training and len(groups) > 1:
            # A gradient over a whole request would otherwise hold all of its activations.
            parts = [checkpoint(read_twice, group, use_reentrant=False) for group in groups]
        else:
            parts = [read(group) for group in groups]
        outputs: Tensor = self.after(torch.cat(parts)[np.argsort(np.concatenate(groups))])
        return outputs

    def trained(self) -> dict[str, Tensor]:
        return self.network.state_dict()

    def _whole(self) -> nn.Module:
        network = deepcopy(self.network)
        for name, is_parameter in self._frozen.items():
            layer, key = _owner(network, name)
            tensor = getattr(layer, key)
            delattr(layer, key)
            if is_parameter:
                layer.register_parameter(key, nn.Parameter(tensor, requires_grad=False))
            else:
                layer.register_buffer(key, tensor)
        return network


class AsGiven(Network):
    """From a user's file or function, and not of the learner's making. It is judged whole."""


def _owner(network: nn.Module, name: str) -> tuple[nn.Module, str]:
    layer, _, key = name.rpartition(".")
    return network.get_submodule(layer), key


class _Shared:
    """Tensors that copies of a model need no copy of."""

    def __init__(self, *tensors: Tensor) -> None:
        self.tensors = tensors

    def __deepcopy__(self, memo: dict[int, object]) -> Self:
        return self

"""Two ways to hold several models of one architecture and take the gradients of their losses."""

from abc import ABC, abstractmethod
from contextlib import AbstractContextManager
from copy import deepcopy
from functools import partial

import torch
from torch import Tensor, nn
from torch.func import functional_call, stack_module_state, vmap

from unlearners.networks.batch_norm import allow_single_rows
from unlearners.training.phase import Phase
from unlearners.training.weights import Weights


class VectorisedModels(ABC):
    """`width` models side by side, which never affect one another."""

    width: int
    parameters: dict[str, list[Tensor]]
    """For each name, the tensors that between them hold that parameter of all the models."""

    @abstractmethod
    def spread(self, name: str, values: list[Tensor]) -> list[Tensor]:
        """Lay out one tensor a model as the parameter `name` is laid out."""

    @abstractmethod
    def load(self, weights: list[Weights]) -> None: ...

    @abstractmethod
    def unload(self) -> list[Weights]: ...

    @abstractmethod
    def backward(self, inputs: Tensor, labels: Tensor) -> None:
        """Set the gradients from one batch a model."""


def _autocast(phase: Phase) -> AbstractContextManager[None]:
    device = phase.batches.records.device.type
    mixed = phase.precision == "bfloat16"
    return torch.autocast(device, torch.bfloat16, enabled=mixed, cache_enabled=False)


class FusedModels(VectorisedModels):
    """One tensor program over stacked weights. Wins where a single model is too small a job."""

    def __init__(self, phase: Phase, width: int) -> None:
        model = deepcopy(phase.architecture).train()
        parameters, buffers = stack_module_state([model] * width)
        for layer in model.modules():
            if isinstance(layer, nn.Linear) and layer.bias is not None:
                layer.forward = partial(_linear_by_columns, layer)  # type: ignore[method-assign]
        self.width, self._phase = width, phase
        self.parameters = {name: [tensor] for name, tensor in parameters.items()}
        self._state = parameters | buffers

        def loss(state: dict[str, Tensor], inputs: Tensor, labels: Tensor) -> Tensor:
            return phase.loss(functional_call(model, state, inputs), labels)

        self._losses = vmap(loss)

    def spread(self, name: str, values: list[Tensor]) -> list[Tensor]:
        return [torch.stack(values)]

    @torch.no_grad()
    def load(self, weights: list[Weights]) -> None:
        for name, tensor in self._state.items():
            torch.stack([each[name] for each in weights], out=tensor)

    def unload(self) -> list[Weights]:
        models = zip(*(t.detach().clone().unbind() for t in self._state.values()), strict=True)
        return [dict(zip(self._state, member, strict=True)) for member in models]

    def backward(self, inputs: Tensor, labels: Tensor) -> None:
        with _autocast(self._phase):
            losses = self._losses(self._state, inputs, labels)
        losses.sum().backward()


def _linear_by_columns(layer: nn.Linear, inputs: Tensor) -> Tensor:
    """The weights' gradient then comes out in their own layout, which saves a fifth of a step."""
    return (layer.weight @ inputs.mT).add_(layer.bias[:, None]).mT


class SeparateModels(VectorisedModels):
    """Ordinary modules. On a GPU each has a stream, so that they overlap."""

    def __init__(self, phase: Phase, width: int) -> None:
        self.width, self._phase = width, phase
        self._models = [deepcopy(phase.architecture).train() for _ in range(width)]
        if phase.batches.joined_size == 1:
            for model in self._models:
                allow_single_rows(model)
        self._is_channels_last = _takes_any_strides(phase.architecture)
        if self._is_channels_last:
            for model in self._models:
                nn.utils.convert_conv2d_weight_memory_format(model, torch.channels_last)
        self._states = [model.state_dict() for model in self._models]
        self.parameters = {
            name: [model.get_parameter(name) for model in self._models]
            for name, _ in phase.architecture.named_parameters()
        }
        device = phase.batches.records.device
        self._streams = [torch.cuda.Stream(device) for _ in range(width) if device.type == "cuda"]

    def spread(self, name: str, values: list[Tensor]) -> list[Tensor]:
        return values

    def load(self, weights: list[Weights]) -> None:
        for state, each in zip(self._states, weights, strict=True):
            torch._foreach_copy_(list(state.values()), [each[name] for name in state])

    def unload(self) -> list[Weights]:
        return [{name: tensor.clone() for name, tensor in each.items()} for each in self._states]

    def backward(self, inputs: Tensor, labels: Tensor) -> None:
        if not self._is_channels_last:
            inputs = inputs.contiguous()
        if not self._streams:
            for member in range(self.width):
                self._backward(member, inputs, labels)
            return
        main = torch.cuda.current_stream()
        for member, stream in enumerate(self._streams):
            stream.wait_stream(main)
            with torch.cuda.stream(stream):
                self._backward(member, inputs, labels)
        for stream in self._streams:
            main.wait_stream(stream)

    def _backward(self, member: int, inputs: Tensor, labels: Tensor) -> None:
        with _autocast(self._phase):
            outputs = self._models[member](inputs[member])
            # Some networks add auxiliary outputs while they train.
            main = outputs[0] if isinstance(outputs, tuple) else outputs
            loss = self._phase.loss(main, labels[member])
        loss.backward()


def _takes_any_strides(model: nn.Module) -> bool:
    """A user's `forward` may flatten by `view`, which fails on channels-last maps."""
    ours = "torch.nn.", "unlearners."
    return all(type(layer).__module__.startswith(ours) for layer in model.modules())

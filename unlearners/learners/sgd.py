"""Our own learner: a network, trained by SGD in one place or by a federation."""

from collections import OrderedDict
from typing import Any, ClassVar, Self

import numpy as np
from pydantic import model_validator
from torch import nn

from unlearners.learners.base import BaseLearner, Goal, Unusable
from unlearners.learners.central import fit_centrally
from unlearners.learners.fedavg import fit_federated
from unlearners.learners.loaders import Loader
from unlearners.networks import NETWORKS
from unlearners.networks.layers import Scaler
from unlearners.records import Records
from unlearners.run import Run, torch_seeded
from unlearners.training.batches import Batches
from unlearners.training.phase import Phase
from unlearners.training.trainer import Layout, gpu_bytes_of
from unlearners.training.weights import Weights

_FEWEST_BATCHES = 8
"""In one pass."""


class Learner(BaseLearner):
    """`network` names one of `NETWORKS`; the other settings are those of `Recipe`."""

    abilities = frozenset({"gradients", "stackable", "storable"})
    names_our_network: ClassVar[bool] = True

    @model_validator(mode="after")
    def _is_known(self) -> Self:
        if self.names_our_network and self.network not in NETWORKS:
            raise ValueError(
                f"there is no network {self.network!r}; choose from {', '.join(NETWORKS)}"
            )
        return self

    def validation_errors(self, shape: tuple[int, ...]) -> list[str]:
        """Why this learner cannot train on inputs of that shape."""
        side = min(shape[1:]) if len(shape) == 3 else 0
        smallest = NETWORKS[self.network].smallest_image if self.network in NETWORKS else 0
        found = f"images of {shape[1]} × {shape[2]}" if side else f"rows of {shape[0]} features"
        errors = []
        if side < smallest:
            errors.append(
                f'network = "{self.network}" needs images of at least {smallest} × {smallest}, '
                f'and the data has {found}; use "mlp"'
            )
        if self.augment and not side:
            errors.append(f"augment = true needs images, and the data has {found}")
        return errors

    def batch_size_for(self, rows: int) -> int:
        """Few steps leave a federation or a convolutional network half trained."""
        is_convolutional = self.network in NETWORKS and NETWORKS[self.network].smallest_image
        least = 4 if self.federated else 16 if is_convolutional else self.batch_size
        size = self.batch_size
        while size > least and rows < _FEWEST_BATCHES * size:
            size //= 2
        return size

    def build(self, records: Records, rng: np.random.Generator) -> nn.Module:
        """A freshly initialised network, with scalers fitted on these records alone."""
        layers = OrderedDict(scaler=Scaler(records), network=self.build_network(records, rng))
        layers.update(records.task.output_layers(records))
        return nn.Sequential(layers).to(records.device)

    def build_network(self, records: Records, rng: np.random.Generator) -> nn.Module:
        """The network alone. Of the records it takes only their shape and the number of classes."""
        with torch_seeded(rng, records.device):
            return NETWORKS[self.network].build(records.shape, records.classes)

    async def train(self, records: Records, run: Run) -> nn.Module:
        model = self.build(records, run.rng)
        await self.continue_training(model, records, run)
        return model

    async def continue_training(
        self,
        model: nn.Module,
        records: Records,
        run: Run,
        frozen: Weights | None = None,
        goal: Goal | None = None,
    ) -> None:
        """Train the model in place, to the end of the schedule or until it meets the goal.

        `frozen` marks entries of parameters that must keep their values.
        """
        epochs = self.federated.local_epochs if self.federated else self.epochs
        batches = self.batches(records, epochs, run.seed())
        optimiser = self.momentum, self.weight_decay, self.precision
        start = {name: tensor.clone() for name, tensor in model.state_dict().items()}
        phase = Phase(model, start, batches, (), *optimiser, frozen or {}, optimiser=self.optimiser)
        if self.federated:
            await fit_federated(self, phase, self.federated, run, goal)
        else:
            await fit_centrally(self, phase, run, goal)
        model.eval()

    def batches(self, records: Records, epochs: int, seed: int) -> Batches:
        return Batches(records, epochs, self.batch_size, self.augment, seed)

    def layout(
        self, untrained: nn.Module, records: Records, gpu_bytes: int | None = None
    ) -> Layout:
        """For the records' own device, unless the memory of another is given."""
        if "stackable" not in self.capabilities:
            return Layout()
        memory = gpu_bytes_of(records.device) if gpu_bytes is None else gpu_bytes
        return Layout.choose(untrained, records, self.batch_size, memory)

    def make_loader(self, records: Records, batch_size: int, shuffle: bool) -> Any:
        """Records as a user's function gets them."""
        return Loader(records, batch_size, shuffle)

    def unwrap(self, model: nn.Module) -> Any:
        """The model as its user knows it."""
        return model

    def wrap(self, returned: object, model: nn.Module) -> nn.Module:
        """The model after a user's function, which returned another or changed it in place."""
        return model if returned is None else self._checked(returned)

    @staticmethod
    def _checked(returned: object) -> nn.Module:
        if not isinstance(returned, nn.Module):
            raise Unusable(f"your function gave {type(returned).__name__}, which is no torch model")
        return returned

"""The learner: a network and the recipe that trains it, centrally or by federated averaging."""

from collections import OrderedDict
from collections.abc import Callable
from dataclasses import replace
from typing import Any, ClassVar, Literal, Self

import numpy as np
from pydantic import Field, NonNegativeFloat, PositiveFloat, PositiveInt, model_validator
from torch import nn

from unlearners.federated import server
from unlearners.federated.client import Client
from unlearners.federated.federation import Federation
from unlearners.learners.loaders import Loader
from unlearners.networks import NETWORKS
from unlearners.networks.layers import Scaler
from unlearners.records import Records
from unlearners.run import Run, torch_seeded
from unlearners.settings import Settings
from unlearners.training.batches import Batches
from unlearners.training.lockstep import together
from unlearners.training.phase import Phase, Precision
from unlearners.training.schedule import cosine
from unlearners.training.trainer import Layout, gpu_bytes_of
from unlearners.training.weights import Weights, size_in_bytes

Goal = Callable[[nn.Module], bool]


class Unusable(ValueError):
    """A user's code gave back something that cannot serve as a model."""


class Recipe(Settings):
    """SGD with momentum; the rate falls along a cosine, by step or by federated round."""

    epochs: PositiveInt = 30
    batch_size: int = Field(64, ge=2)
    learning_rate: PositiveFloat = 0.1
    momentum: float = Field(0.9, ge=0, lt=1)
    weight_decay: NonNegativeFloat = 5e-4
    augment: bool = False
    """Random crops and horizontal flips."""
    precision: Precision = "float32"
    federated: Federation | None = None


class Learner(Recipe):
    is_built_in: ClassVar[bool] = True
    """Only then are its models known to be safe to stack, and to vary from seed to seed."""
    is_network: ClassVar[bool] = True

    network: str = "mlp"

    @model_validator(mode="after")
    def _is_known(self) -> Self:
        if self.is_built_in and self.network not in NETWORKS:
            raise ValueError(
                f"there is no network {self.network!r}; choose from {', '.join(NETWORKS)}"
            )
        return self

    @property
    def unit(self) -> Literal["rounds", "epochs"]:
        return "rounds" if self.federated else "epochs"

    @property
    def length(self) -> int:
        """Of the schedule, in its `unit`."""
        return self.federated.rounds_for(self.epochs) if self.federated else self.epochs

    def recipe(self) -> dict[str, Any]:
        """The settings that are in force, in one flat table."""
        settings = self.model_dump(exclude={"network", "federated", "epochs"})
        federation = self.federated.model_dump(exclude_none=True) if self.federated else {}
        return federation | {self.unit: self.length} | settings

    def rescheduled(self, length: int, learning_rate: float) -> "Learner":
        federated = self.federated and self.federated.model_copy(update={"rounds": length})
        changes = {"epochs": length, "federated": federated, "learning_rate": learning_rate}
        return self.model_copy(update=changes)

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

    def build(self, records: Records, rng: np.random.Generator) -> nn.Module:
        """A freshly initialised network, behind a scaler fitted on these records alone."""
        layers = OrderedDict(scaler=Scaler(records), network=self.build_network(records, rng))
        return nn.Sequential(layers).to(records.device)

    def build_network(self, records: Records, rng: np.random.Generator) -> nn.Module:
        """The network alone. Of the records it takes only their shape and the number of classes."""
        with torch_seeded(rng, records.device):
            return NETWORKS[self.network].build(records.shape, records.classes)

    async def train(self, records: Records, run: Run) -> nn.Module:
        model = self.build(records, run.rng)
        await self.fit(model, records, run)
        return model

    async def fit(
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
        batches = Batches(records, epochs, self.batch_size, self.augment, run.seed())
        optimiser = self.momentum, self.weight_decay, self.precision
        start = {name: tensor.clone() for name, tensor in model.state_dict().items()}
        phase = Phase(model, start, batches, (), *optimiser, frozen or {})
        if self.federated:
            await self._fit_federated(phase, self.federated, run, goal)
        else:
            await self._fit_centrally(phase, run, goal)
        model.eval()

    def layout(
        self, untrained: nn.Module, records: Records, gpu_bytes: int | None = None
    ) -> Layout:
        """For the records' own device, unless the memory of another is given."""
        if not self.is_built_in:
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

    def shares(self, records: Records) -> list[Records]:
        """The records by holder: each client's, or all in one place."""
        return records.by_client if self.federated else [records]

    async def _fit_centrally(self, whole: Phase, run: Run, goal: Goal | None) -> None:
        """With a goal, one phase an epoch, each with fresh momentum; else a single phase."""
        model, parts = whole.architecture, self.epochs if goal else 1
        batches = replace(whole.batches, epochs=self.epochs // parts)
        weights = whole.start
        for rates in np.reshape(cosine(self.learning_rate, parts * batches.steps), (parts, -1)):
            batches = replace(batches, seed=run.seed())
            weights = await replace(
                whole, start=weights, batches=batches, learning_rates=tuple(rates.tolist())
            )
            model.load_state_dict(weights)
            if goal and goal(model):
                return

    async def _fit_federated(
        self, local: Phase, federation: Federation, run: Run, goal: Goal | None
    ) -> None:
        def phase(share: Records, start: Weights, rate: float, seed: int) -> Phase:
            batches = replace(local.batches, records=share, seed=seed)
            return replace(
                local, start=start, batches=batches, learning_rates=(rate,) * batches.steps
            )

        model, weights = local.architecture, local.start
        clients: list[server.Participant] = [
            Client(share, phase) for share in local.batches.records.by_client
        ]
        for done, rate in enumerate(cosine(self.learning_rate, self.length), start=1):
            chosen = server.select(clients, federation.participants, run.rng)
            updates = await together([client.train(weights, rate, run.seed()) for client in chosen])
            weights = server.average(weights, updates)
            run.rounds += 1
            run.bytes += 2 * len(chosen) * size_in_bytes(weights)
            if goal or (run.watch and (self.length - done) % run.watch_every == 0):
                model.load_state_dict(weights)
                run.show("training", model)
                if goal and goal(model):
                    return
        model.load_state_dict(weights)

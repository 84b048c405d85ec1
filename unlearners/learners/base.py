"""What every learner provides."""

from abc import abstractmethod
from collections.abc import Callable
from copy import deepcopy
from typing import Any, ClassVar, Literal, Self

import numpy as np
from numpy.typing import NDArray
from pydantic import Field, NonNegativeFloat, PositiveFloat, PositiveInt, model_validator
from torch import Tensor, nn

from unlearners.federated.federation import Federation
from unlearners.records import Records
from unlearners.run import Run
from unlearners.settings import Settings
from unlearners.training.phase import Optimiser, Precision
from unlearners.training.trainer import Layout
from unlearners.training.weights import Weights

Goal = Callable[[nn.Module], bool]

_ADAMW_DEFAULTS = {"learning_rate": 1e-3, "weight_decay": 1e-2}


class Unusable(ValueError):
    """A user's code gave back something that cannot serve as a model."""


def with_optimisers_defaults(given: Any) -> Any:
    is_adamw = isinstance(given, dict) and given.get("optimiser") == "adamw"
    return _ADAMW_DEFAULTS | given if is_adamw else given


class Recipe(Settings):
    """SGD with momentum, or AdamW; the rate falls along a cosine, by step or by federated round."""

    # Receipts hash the settings, and those that were issued for SGD do not name it.
    optimiser: Optimiser = Field("sgd", exclude_if=lambda name: name == "sgd")
    epochs: PositiveInt = 30
    batch_size: int = Field(64, ge=2)
    learning_rate: PositiveFloat = 0.1
    momentum: float = Field(0.9, ge=0, lt=1)
    weight_decay: NonNegativeFloat = 5e-4
    augment: bool = False
    """Random crops and horizontal flips."""
    precision: Precision = "float32"
    federated: Federation | None = None

    @model_validator(mode="before")
    @classmethod
    def _optimisers_defaults(cls, given: Any) -> Any:
        return with_optimisers_defaults(given)


class BaseLearner(Recipe):
    abilities: ClassVar[frozenset[str]] = frozenset()
    """Any of "gradients"; "storable", where a model's state is tensors; and "stackable", where
    models are known to be safe to train side by side, and to vary from seed to seed."""

    network: str = "mlp"

    @property
    def capabilities(self) -> frozenset[str]:
        return self.abilities | {"federation"} if self.federated else self.abilities

    @property
    def libraries(self) -> tuple[str, ...]:
        """The packages that its models depend on, beyond those that every audit uses."""
        return ()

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

    def rescheduled(self, length: int, learning_rate: float) -> Self:
        federated = self.federated and self.federated.model_copy(update={"rounds": length})
        changes = {"epochs": length, "federated": federated, "learning_rate": learning_rate}
        return self.model_copy(update=changes)

    def batch_size_for(self, rows: int) -> int:
        """The default, where a typical holder of records has so many."""
        return self.batch_size

    def sized_for(self, clients: NDArray[np.int64]) -> Self:
        """With the default batch size for records that these clients hold, one for each record."""
        shares = np.unique(clients, return_counts=True)[1] if self.federated else [len(clients)]
        size = self.batch_size_for(int(np.median(shares)) if len(clients) else 0)
        return self.model_copy(update={"batch_size": size})

    def validation_errors(self, shape: tuple[int, ...]) -> list[str]:
        """Why this learner cannot train on inputs of that shape."""
        return []

    def objections(self, method: str) -> list[str]:
        """Why the built-in method of that name cannot serve its models, each with a remedy."""
        return []

    @abstractmethod
    def build(self, records: Records, rng: np.random.Generator) -> nn.Module:
        """An untrained model."""

    def build_network(self, records: Records, rng: np.random.Generator) -> nn.Module:
        """The network without its scalers. It needs "gradients"."""
        raise Unusable(f"{self.network} is no network")

    @abstractmethod
    async def train(self, records: Records, run: Run) -> nn.Module: ...

    async def continue_training(
        self,
        model: nn.Module,
        records: Records,
        run: Run,
        frozen: Weights | None = None,
        goal: Goal | None = None,
    ) -> None:
        """Train the model further, in place. It needs "gradients"."""
        raise Unusable(f"{self.network} cannot go on training")

    def state(self, model: nn.Module) -> dict[str, Tensor]:
        """What must be stored of a model. It needs "storable"."""
        return model.state_dict()

    def restore(self, untrained: nn.Module, state: Weights) -> nn.Module:
        """A new model. Raises `RuntimeError` for the state of another network."""
        model = deepcopy(untrained).eval()
        model.load_state_dict(state)
        return model

    def layout(
        self, untrained: nn.Module, records: Records, gpu_bytes: int | None = None
    ) -> Layout:
        return Layout()

    @abstractmethod
    def make_loader(self, records: Records, batch_size: int, shuffle: bool) -> Any:
        """Records as a user's function gets them."""

    @abstractmethod
    def unwrap(self, model: nn.Module) -> Any:
        """The model as its user knows it."""

    @abstractmethod
    def wrap(self, returned: object, model: nn.Module) -> nn.Module:
        """The model after a user's function, which returned another or changed it in place."""

    def shares(self, records: Records) -> list[Records]:
        """The records by holder: each client's, or all in one place."""
        return records.by_client if self.federated else [records]

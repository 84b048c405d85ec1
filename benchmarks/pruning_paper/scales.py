"""How large an experiment is. The paper does not give its client settings, so these are ours."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from audit.config.settings import DataSettings
from audit.data.load import read_source

_RATES = {"res": 0.15, "cnn": 0.15, "vgg": 0.02, "mlp": 0.003}
_TEST_IMAGES = 2_000


@dataclass(frozen=True)
class Scale:
    rounds: int
    clients: int
    participants: int
    images: int | None = None
    """The first of the training set; all by default."""

    def learner(self, network: str, bias: float = 0.1) -> dict:
        federation = {name: getattr(self, name) for name in ("rounds", "clients", "participants")}
        return {
            "network": network,
            "batch_size": 25,
            "learning_rate": _RATES[network[:3]] / (4 if bias == 1 else 1),
            "augment": True,
            "federated": federation | {"bias": bias},
        }

    def data(self, whole: dict, folder: Path) -> dict:
        if self.images is None:
            return whole
        data = read_source(DataSettings(**whole), Path.cwd())
        train = np.flatnonzero(~data.held_out)[: self.images]
        test = np.flatnonzero(data.held_out)[:_TEST_IMAGES]
        path, inputs, labels = folder / f"first_{self.images}.npz", data.inputs, data.targets
        np.savez(
            path,
            x_train=inputs[train],
            y_train=labels[train],
            x_test=inputs[test],
            y_test=labels[test],
            classes=data.labels.names,
        )
        return {"source": path}

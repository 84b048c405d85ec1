"""One training of a network, as its user's own script would run it."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
from torch import nn

from audit.model_files.formats import serialised
from unlearners import BaseLearner, Layout, Records, Run, complete
from unlearners.learners.seeding import as_written


@dataclass(frozen=True)
class NetworkJob:
    learner: BaseLearner
    records: Records
    """They share no tensor with any other row."""
    device: str
    layout: Layout
    seed: int
    name: Path
    """Its ending says in which format the model is written."""

    def train(self) -> nn.Module:
        records = self.records.to(self.device)
        with as_written(self.seed, records.device):
            training = self.learner.train(records, Run(np.random.default_rng(self.seed)))
            return complete([training], self.layout)[0]

    def serialised(self, model: nn.Module) -> bytes:
        return serialised(model, self.name, self.learner)

    def __call__(self) -> bytes:
        return self.serialised(self.train())

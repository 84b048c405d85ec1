"""Simulated logits for the tests."""

import numpy as np

from attacks import Outputs

LEVELS = 1e-5, 0.95
CLASSES = 4


def logits(seed: int, models: int, residue: float = 0.0, records: int = 20) -> Outputs:
    """Unit noise around a margin that grows with the record; `residue` lifts forgotten ones."""
    generator = np.random.default_rng(seed)
    labels = np.arange(records) % CLASSES
    own = np.eye(CLASSES)[labels]
    usual = own * np.linspace(0, 6, records)[:, None]
    arrays = {
        name: usual + lift * own + generator.normal(size=(models, records, CLASSES))
        for name, lift in {"forget": residue, "retain": 0, "test": 0, "recovered": residue}.items()
    }
    weights = generator.normal(size=(models, 30))
    weights[:, 0] += 4 * residue
    return Outputs(arrays | {"weights": weights}, dict.fromkeys(arrays, labels))


def replaced(outputs: Outputs, **arrays: np.ndarray) -> Outputs:
    return Outputs({**outputs.arrays, **arrays}, outputs.labels)

"""Independent random streams from one seed."""

import numpy as np

from audit.common.hashing import digest


def stream(seed: int, role: str, run: int = 0) -> np.random.Generator:
    """The same for the same arguments, and independent of every other."""
    return np.random.default_rng(int(digest(seed, role, run), 16))

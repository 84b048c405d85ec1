"""Data sets that an audit file can name."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from audit.common.errors import InputError
from audit.data.readers.arrays import Arrays


def _digits(folder: Path) -> Arrays:
    """Alpaydin and Kaynak's handwritten digits, which come with scikit-learn."""
    from sklearn.datasets import load_digits

    digits = load_digits()
    return {"x": digits.images.astype(np.uint8), "y": digits.target}


def _torchvision(name: str, folder: Path) -> Arrays:
    """Downloaded into the folder unless it is there, and checked by torchvision."""
    from torchvision import datasets

    arrays: dict[str, NDArray[Any]] = {}
    for part in ("train", "test"):
        try:
            loaded = getattr(datasets, name)(folder, train=part == "train", download=True)
        except (OSError, RuntimeError) as error:
            raise InputError(
                f"{name} is not in {folder} and could not be downloaded ({error}); set data.folder "
                "to where torchvision keeps it"
            ) from error
        arrays |= {f"x_{part}": np.asarray(loaded.data), f"y_{part}": np.asarray(loaded.targets)}
    return arrays | {"classes": np.array(loaded.classes)}


PUBLISHED: dict[str, Callable[[Path], Arrays]] = {
    "digits": _digits,
    "mnist": partial(_torchvision, "MNIST"),
    "fashion_mnist": partial(_torchvision, "FashionMNIST"),
    "cifar10": partial(_torchvision, "CIFAR10"),
    "cifar100": partial(_torchvision, "CIFAR100"),
}

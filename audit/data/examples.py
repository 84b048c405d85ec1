"""Texts or images as they are, for a model that prepares its own inputs."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from hashlib import sha256
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray


@dataclass(frozen=True)
class Examples:
    digests: NDArray[np.uint64]
    """[rows, 4]: the SHA-256 of each."""
    places: list[object]
    """Of each, as a message names it."""
    texts: list[str] | None = None
    image: Callable[[int], Any] | None = None
    """Gives a row's image, for Pillow."""

    @classmethod
    def of_texts(cls, texts: list[str], places: list[object]) -> Self:
        return cls(digests_of(each.encode() for each in texts), places, texts)


def digests_of(contents: Iterable[bytes]) -> NDArray[np.uint64]:
    joined = b"".join(sha256(each).digest() for each in contents)
    return np.frombuffer(joined, np.uint64).reshape(-1, 4)


def row_numbers(count: int) -> NDArray[np.float32]:
    return np.arange(count, dtype=np.float32)[:, None]

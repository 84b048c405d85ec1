"""The files of `learner.starts_from`, and the weights in them. Nothing in one is executed."""

import mmap
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Self

import numpy as np
import safetensors.torch
import torch
from torch import Tensor

from audit.common.errors import Faults
from audit.common.files import reading, sha256_of


@dataclass(frozen=True)
class DeclaredFiles:
    paths: dict[str, Path]
    """By the name that the user gave. A folder stands for each of its files."""

    @classmethod
    def of(cls, names: Sequence[Path], base: Path) -> Self:
        paths: dict[str, Path] = {}
        faults = Faults()
        for name in names:
            path = base / name.expanduser()
            inside = sorted(each.relative_to(path) for each in path.rglob("*") if each.is_file())
            shown = [each for each in inside if not any(p.startswith(".") for p in each.parts)]
            found = {name: path} if path.is_file() else {name / e: path / e for e in shown}
            paths |= {key.as_posix(): each for key, each in found.items()}
            if not found:
                faults.append(
                    f"learner.starts_from: {path} is no file, nor a folder with files; give the "
                    "path from the audit file's folder"
                )
        faults.raise_any()
        return cls(paths)

    @cached_property
    def sha256(self) -> dict[str, str]:
        return {name: sha256_of(path) for name, path in self.paths.items()}

    def __contains__(self, path: Path) -> bool:
        return path.resolve() in {each.resolve() for each in self.paths.values()}

    @cached_property
    def tensors(self) -> list[Tensor]:
        """Flat, from the files that can be read without running code."""
        return [each.flatten() for path in self.paths.values() for each in _tensors(_read(path))]

    def hold(self, contents: Sequence[bytes]) -> bool:
        """Whether one file has all these bytes, as a pickle has those of its arrays."""
        for path in self.paths.values():
            with reading(path), path.open("rb") as file:
                if path.stat().st_size:
                    with mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as whole:
                        if all(whole.find(each) >= 0 for each in contents):
                            return True
        return False


def _read(path: Path) -> object:
    with suppress(Exception):  # A file of another kind can raise nearly anything.
        if path.suffix.lower() == ".safetensors":
            return safetensors.torch.load_file(path)
        if path.suffix.lower() == ".npy":
            return np.load(path)
        if path.suffix.lower() == ".npz":
            with np.load(path) as arrays:
                return dict(arrays)
        return torch.load(path, "cpu", weights_only=True)
    return None


def _tensors(content: object) -> Iterator[Tensor]:
    if isinstance(content, Tensor) and content.layout == torch.strided:
        yield content.detach()
    elif isinstance(content, np.ndarray) and content.dtype.kind in "fiu":
        yield torch.tensor(content.astype(np.float64))
    elif isinstance(content, Mapping | list | tuple):
        for part in content.values() if isinstance(content, Mapping) else content:
            yield from _tensors(part)

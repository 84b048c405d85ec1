"""Examples that come one by one, as from a torch `Dataset`.

One pass checks and hashes them, and takes their labels. Their inputs stay in memory only if they
are few and have no random transform.
"""

import random
import zlib
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from hashlib import sha256
from math import prod
from operator import getitem
from random import seed as seed_python  # A user's training runs with these two switched off.
from typing import Any

import numpy as np
import torch
from numpy.random import seed as seed_numpy
from numpy.typing import NDArray
from torch import Tensor

from audit.common.errors import InputError, listed
from audit.config.settings import DataSettings
from audit.data.categorical import check_size
from audit.data.dataset import Dataset, Streamed
from audit.data.readers.arrays import Arrays, as_inputs, from_arrays, joined
from audit.data.readers.named_inputs import packed
from audit.user_code.loading import UserCode
from unlearners.learners.adapters import Signature

RESIDENT_VALUES = 2**28
_TRIED_ROWS = 16
_LABELS = "labels", "label", "target", "y"


@dataclass(frozen=True)
class ExampleSet:
    name: str
    open: Callable[[], Any]
    """Gives the data set. Each process calls it, since a user's class may not be importable."""
    arrays: Arrays = field(default_factory=dict)
    """What is known without reading an example, such as the names of the classes."""

    @classmethod
    def of(cls, dataset: Any, remake: Callable[[], Any] | None) -> "ExampleSet":
        """Without `remake`, the object itself is sent to other processes."""
        examples = cls(type(dataset).__name__, remake or partial(getitem, [dataset], 0))
        vars(examples)["dataset"] = dataset
        return examples

    def __getstate__(self) -> dict[str, object]:
        return {"name": self.name, "open": self.open, "arrays": {}}

    @cached_property
    def dataset(self) -> Any:
        return self.open()


@dataclass(frozen=True)
class _Example:
    inputs: NDArray[Any]
    label: NDArray[Any]
    signature: Signature | None


@dataclass(frozen=True)
class _Reader:
    """Numbers the examples of the training set, and then those of the test set."""

    parts: Sequence[ExampleSet]
    sizes: Sequence[int]

    def read(self, number: int, seed: int | None = None) -> _Example:
        """Call it in `_generators_kept`. Without a seed it is the same draw every time."""
        is_first = number < self.sizes[0]
        part, row = (self.parts[0], number) if is_first else (self.parts[1], number - self.sizes[0])
        dataset, where = part.dataset, f"{part.name}, example {row}"
        _seed(number if seed is None else seed)
        with UserCode(where, "").blamed():
            inputs, label = _inputs_and_label(dataset[row], where)
            if not _are_several(inputs):
                return _Example(as_inputs(where, [np.asarray(inputs)[None]], row)[0], label, None)
            by_name = isinstance(inputs, Mapping)
            named = inputs.items() if by_name else enumerate(inputs)
            rows, signature = packed(
                where, {str(k): np.asarray(v)[None] for k, v in named}, by_name
            )
            return _Example(rows[0], label, signature)

    def is_random(self) -> bool:
        """Whether reading draws from a generator, which even a rare transform must."""
        found, firsts = False, np.cumsum([0, *self.sizes])
        for first, size in zip(firsts, self.sizes, strict=False):
            for number in np.unique(np.linspace(0, size - 1, _TRIED_ROWS).astype(int) + first):
                _seed(int(number))
                unused, one = _next_draws(), self.read(int(number))
                found |= _next_draws() != unused
                if one.inputs.tobytes() != self.read(int(number)).inputs.tobytes():
                    raise InputError(
                        f"{self.parts[0].name} gives other inputs each time, from a generator "
                        "that we cannot seed; draw from the global one of torch, NumPy or random"
                    )
        return found


@dataclass(frozen=True, eq=False)
class _Stream(Streamed):
    reader: _Reader

    def __getstate__(self) -> dict[str, object]:
        return {name: getattr(self, name) for name in self.__dataclass_fields__}

    def read(self, numbers: Sequence[int], seeds: Sequence[int] | None = None) -> Tensor:
        batch = np.empty((len(numbers), *self.shape), np.float32)
        with _generators_kept():
            self._check_once()
            for place, number in enumerate(numbers):
                batch[place] = self._read(number, seeds[place] if seeds else None)
        return torch.from_numpy(batch)

    def _check_once(self) -> None:
        """Random draws cannot be checked, so each process first tries some fixed ones."""
        if "is_checked" not in vars(self):
            for number in np.linspace(0, len(self.fingerprints) - 1, _TRIED_ROWS, dtype=int):
                self._read(int(number), None)
            vars(self)["is_checked"] = True

    def _read(self, number: int, seed: int | None) -> NDArray[Any]:
        inputs = self.reader.read(number, seed).inputs
        is_changed = seed is None and zlib.crc32(inputs.data) != self.fingerprints[number] >> 32
        if is_changed or inputs.shape != self.shape:
            raise InputError(
                f"{self.reader.parts[0].name}: example {number} is not what it was when the audit "
                "began; leave the data as it is, and give any split or shuffle in it a fixed seed"
            )
        return inputs


def from_parts(
    name: str, parts: Sequence[ExampleSet | Arrays], settings: DataSettings, resident: bool
) -> Dataset:
    """The training set and perhaps a test set. With `resident`, each example is read only once."""
    if len(parts) > 2:
        raise InputError("data.source has a test set already; remove data.test")
    examples = [part for part in parts if isinstance(part, ExampleSet)]
    if not examples:
        return from_arrays(name, _joined(parts), settings)
    if settings.inputs:
        raise InputError(f"data.inputs does not apply to {name}, whose examples name their inputs")
    with _generators_kept():
        must_stay = resident or len(examples) < len(parts)
        survey = _Survey(_Reader(examples, [len(each.dataset) for each in examples]), must_stay)
    read = iter(survey.arrays())
    arrays = _joined([next(read) if isinstance(part, ExampleSet) else part for part in parts])
    data = replace(from_arrays(name, arrays, settings, True), signature=survey.first.signature)
    if survey.inputs is not None:
        return data
    return replace(data, inputs=data.inputs[:, :0], streamed=survey.stream())


def _joined(parts: Sequence[Any]) -> Arrays:
    first: Arrays = parts[0]
    return joined(first, parts[1]) if parts[1:] else first


class _Survey:
    def __init__(self, reader: _Reader, must_stay: bool) -> None:
        for part, size in zip(reader.parts, reader.sizes, strict=True):
            check_size(size, 1, part.name)
        self._reader, self.first, count = reader, reader.read(0), sum(reader.sizes)
        self._is_random, like = reader.is_random(), self.first.inputs
        self.inputs = None
        if must_stay or not (self._is_random or count * like.size > RESIDENT_VALUES):
            check_size(count, like.size, reader.parts[0].name)
            self.inputs = np.empty((count, *like.shape), like.dtype)
        self._labels: list[NDArray[Any]] = []
        self._hash, self._fingerprints = sha256(), np.zeros(count, np.uint64)
        self._moments = np.zeros((count, 2, len(like))) if like.ndim == 3 else None
        for number in range(count):
            self._add(number, reader.read(number))

    def arrays(self) -> list[Arrays]:
        """Of each part. Inputs that are not kept stand as a column of zeros."""
        cuts, labels = self._reader.sizes[:-1], np.array(self._labels)
        inputs = np.zeros((len(labels), 1), np.uint8) if self.inputs is None else self.inputs
        return [
            {"x": x, "y": y, **_classes(part.dataset), **part.arrays}
            for part, x, y in zip(
                self._reader.parts, np.split(inputs, cuts), np.split(labels, cuts), strict=True
            )
        ]

    def stream(self) -> Streamed:
        like = self.first.inputs
        content = [like.dtype.str, (len(self._labels), *like.shape), self._hash.hexdigest()]
        return _Stream(
            like.shape, self._is_random, self._moments, content, self._fingerprints, self._reader
        )

    def _add(self, number: int, example: _Example) -> None:
        inputs, first, name = example.inputs, self.first, self._reader.parts[0].name
        if inputs.shape != first.inputs.shape or example.signature != first.signature:
            one, other = (each.signature or each.inputs.shape for each in (first, example))
            raise InputError(
                f"{name} has inputs of shapes {one} and {other}; resize or pad them, or for a "
                "folder set data.image_size"
            )
        if inputs.dtype != first.inputs.dtype:
            raise InputError(f"{name} has both bytes and floats as inputs; give one type")
        self._labels.append(example.label)
        if self.inputs is not None:
            self.inputs[number] = inputs
            return
        self._hash.update(inputs.data)
        self._fingerprints[number] = zlib.crc32(inputs.data) << 32 | zlib.adler32(inputs.data)
        if self._moments is not None:
            channels = inputs.reshape(len(inputs), prod(inputs.shape[1:]))
            self._moments[number] = channels.mean(1), channels.var(1)


def _classes(dataset: Any) -> Arrays:
    return {"classes": np.array(dataset.classes)} if hasattr(dataset, "classes") else {}


def _inputs_and_label(example: Any, where: str) -> tuple[Any, NDArray[Any]]:
    if isinstance(example, Mapping) and (keys := [key for key in _LABELS if key in example]):
        inputs, label = {k: v for k, v in example.items() if k != keys[0]}, example[keys[0]]
    elif isinstance(example, tuple | list) and len(example) == 2:
        inputs, label = example
    else:
        size = f" of {len(example)} items" if isinstance(example, tuple | list | Mapping) else ""
        raise InputError(
            f"{where} is a {type(example).__name__}{size}; give (input, label), ((input, input), "
            f"label), or a dict with its label under {listed(_LABELS)}"
        )
    if (label := np.asarray(label)).size != 1:
        raise InputError(f"{where} has a label of shape {label.shape}; give one class or number")
    return inputs, label.reshape(()).copy()


def _are_several(inputs: object) -> bool:
    """A list of plain numbers is one input."""
    is_of_arrays = isinstance(inputs, list) and any(isinstance(each, Tensor) for each in inputs)
    return is_of_arrays or isinstance(inputs, Mapping | tuple)


def _seed(seed: int) -> None:
    seed_python(seed)
    seed_numpy(seed)  # noqa: NPY002
    torch.default_generator.manual_seed(seed)


def _next_draws() -> tuple[float, ...]:
    return random.random(), np.random.random(), float(torch.rand(()))  # noqa: NPY002


@contextmanager
def _generators_kept() -> Iterator[None]:
    """Reading must not change what a run draws for its dropout or its order of rows."""
    python, numpy = random.getstate(), np.random.get_state()  # noqa: NPY002
    try:
        with torch.random.fork_rng(devices=[]):
            yield
    finally:
        random.setstate(python)
        np.random.set_state(numpy)  # noqa: NPY002

"""Labelled records, in memory or read as needed, and the request to forget some of them."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
import torch
from numpy.typing import ArrayLike, NDArray
from torch import Tensor

if TYPE_CHECKING:
    from unlearners.tasks import Task

RequestKind = Literal["records", "classes", "clients"]

_VALUES_PER_CHUNK = 2**19


@dataclass(frozen=True, eq=False)
class LazyInputs(ABC):
    """Numbered inputs that are read when they are needed."""

    shape: tuple[int, ...]
    is_random: bool
    """Whether a random transform makes them differ from one seed to the next."""
    moments: NDArray[np.float64] | None
    """Of images, [inputs, 2, channels]: each one's own means and variances."""

    @abstractmethod
    def read(self, numbers: Sequence[int], seeds: Sequence[int] | None = None) -> Tensor:
        """As float32. Without seeds, an input is the same in every call, process and run."""


@dataclass(frozen=True, eq=False)
class Records:
    """Some rows of one data set. Subsets share its tensors, so taking one copies no input."""

    all_inputs: Tensor
    """[rows, features], or [rows, channels, height, width]. Any dtype; read by `inputs_at`."""
    all_labels: Tensor
    all_clients: NDArray[np.int64]
    classes: int
    """The width of the output layer, which stays when a class is forgotten."""
    rows: NDArray[np.int64]
    task: "Task"
    source: LazyInputs | None = None
    """With it, `all_inputs` is [rows, 1], and holds each row's number there."""

    @classmethod
    def of(
        cls,
        inputs: ArrayLike | Tensor,
        labels: ArrayLike | Tensor,
        classes: int | None = None,
        clients: ArrayLike | None = None,
        device: str = "cpu",
        task: str = "classification",
    ) -> "Records":
        """All rows of these arrays. Classes count from 0; `clients` says who holds each row."""
        from unlearners.tasks import TASKS  # Tasks read records.

        if task not in TASKS:
            raise ValueError(f"there is no task {task!r}; choose from {', '.join(TASKS)}")
        all_labels = torch.as_tensor(labels, dtype=TASKS[task].label_type, device=device)
        if all_labels.dim() != 1:
            raise ValueError(f"labels have shape {tuple(all_labels.shape)}; give one for each row")
        count = len(all_labels)
        all_clients = np.zeros(count) if clients is None else np.asarray(clients)
        return cls(
            torch.as_tensor(inputs, device=device).contiguous(),
            all_labels,
            all_clients.astype(np.int64),
            classes or TASKS[task].width(all_labels),
            np.arange(count),
            TASKS[task],
        )

    def __len__(self) -> int:
        return len(self.rows)

    def __getitem__(self, selection: slice | NDArray[np.integer | np.bool_]) -> "Records":
        return replace(self, rows=np.ascontiguousarray(self.rows[selection]))

    def __add__(self, other: "Records") -> "Records":
        return replace(self, rows=np.union1d(self.rows, other.rows))

    @property
    def shape(self) -> tuple[int, ...]:
        """Of one input."""
        return self.source.shape if self.source else tuple(self.all_inputs.shape[1:])

    @property
    def is_random(self) -> bool:
        return bool(self.source and self.source.is_random)

    def inputs_at(self, rows: NDArray[np.int64] | Tensor, seeds: Tensor | None = None) -> Tensor:
        """A float32 copy of these rows of `all_inputs`. Seeds draw their random transforms anew."""
        if not self.source:
            return self.all_inputs[rows].float()
        given = None if seeds is None else seeds.tolist()
        return self.source.read(self.all_inputs[rows, 0].tolist(), given).to(self.device)

    @property
    def device(self) -> torch.device:
        return self.all_inputs.device

    @cached_property
    def labels(self) -> NDArray[Any]:
        return self.all_labels[self.rows].cpu().numpy()

    @cached_property
    def by_client(self) -> list["Records"]:
        """The share of each client that holds any of these rows."""
        clients = self.all_clients[self.rows]
        order = np.argsort(clients, kind="stable")
        starts = np.flatnonzero(np.diff(clients[order])) + 1
        return [self[share] for share in np.split(order, starts)]

    @cached_property
    def moments(self) -> tuple[Tensor, Tensor]:
        """Mean and variance of each feature or channel, missing values left out."""
        if self.source and self.source.moments is not None:
            numbers = self.all_inputs[self.rows, 0].cpu().numpy()
            means, variances = torch.tensor(self.source.moments[numbers]).to(self.device).unbind(1)
            return means.mean(0), variances.mean(0) + means.var(0, correction=0)

        def columns() -> Iterator[Tensor]:
            return (x.transpose(0, 1).flatten(1).double() for x, _ in self.chunks())

        counts = torch.stack([x.isfinite().sum(1) for x in columns()]).sum(0).clamp(min=1)
        mean = sum(x.nansum(1) for x in columns()) / counts
        return mean, sum((x - mean[:, None]).square().nansum(1) for x in columns()) / counts

    @property
    def chunk_size(self) -> int:
        budget = _VALUES_PER_CHUNK * (8 if self.all_inputs.is_cuda else 1)
        return max(1, budget // int(np.prod(self.shape)))

    def chunks(self, size: int | None = None) -> Iterator[tuple[Tensor, Tensor]]:
        """Inputs and labels in order, in pieces that are cheap to hold in memory."""
        size = size or self.chunk_size
        for start in range(0, len(self), size):
            rows = self.rows[start : start + size]
            yield self.inputs_at(rows), self.all_labels[rows]


@dataclass(frozen=True)
class Request:
    """What to forget, and what stays. `retain` and `forget` are subsets of one `Records`."""

    retain: Records
    forget: Records
    classes: tuple[int, ...] = ()
    """The classes that are forgotten whole, in the order asked."""
    validation: Records | None = None
    """Held-out records that a method may use. They never judge it."""

    @classmethod
    def for_classes(
        cls, records: Records, classes: list[int], validation: Records | None = None
    ) -> "Request":
        forgotten = np.isin(records.labels, classes)
        return cls(records[~forgotten], records[forgotten], tuple(classes), validation)

    @property
    def total(self) -> int:
        """The rows of the original training."""
        return len(self.retain) + len(self.forget)

    def emptied(self) -> "Request":
        """The request that a retrained model gets: the same retained data, nothing to forget."""
        return replace(self, forget=self.forget[:0], classes=())

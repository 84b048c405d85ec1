"""A data set as read, before it is split."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from audit.common.hashing import digest
from audit.data.categorical import Categorical, Indices
from audit.data.examples import Examples
from audit.data.readers.as_written import WrittenTable
from audit.data.readers.columns import Cells
from unlearners import Records
from unlearners.learners.adapters import Signature
from unlearners.records import LazyInputs
from unlearners.tasks import TASKS, Task


@dataclass(frozen=True, eq=False)
class Streamed(LazyInputs):
    """Inputs that are not in memory, with what one pass over them found."""

    content: Sequence[object]
    """What `digest` would make of them as one array."""
    fingerprints: NDArray[np.uint64]


@dataclass(frozen=True)
class Dataset:
    """A reader encodes by all rows. No model sees that: `fitting.fitted` encodes it again."""

    name: str
    inputs: NDArray[np.float32] | NDArray[np.uint8]
    """[rows, features] with NaN for a missing value, or [rows, channels, height, width]."""
    labels: Categorical | NDArray[np.float64]
    """Classes, or numbers."""
    ids: Categorical | None = None
    clients: Categorical | None = None
    held_out: NDArray[np.bool_] | None = None
    """The user's own split, if any."""
    table: pd.DataFrame | None = None
    """The features as an estimator reads them. `inputs` then holds only each row's number."""
    groups: Categorical | None = None
    """By which accuracy is reported."""
    validation: NDArray[np.bool_] | None = None
    """The held-out rows that the user's split names for validation, if it names any."""
    cells: Cells | None = None
    """Of a table, until its encoding is fitted."""
    left_out: tuple[str, ...] = ()
    """What fitting left out, in words for a message."""
    source_sha256: str | None = None
    """The digest of the data as it was read, where fitting has changed it."""
    examples: Examples | None = None
    """Texts or images as a pretrained network reads them. `inputs` then holds row numbers."""

    task: Task = TASKS["classification"]
    written: WrittenTable | None = None
    """Beside `table`, where that comes from a file or a DataFrame: any of its rows, as read."""
    types: dict[Hashable, Any] = field(default_factory=dict)
    """Of the rows that stay, in each column of `table` that needs a wider one for the others."""
    signature: Signature | None = None
    """Where a row of `inputs` holds a network's several inputs, end to end."""
    streamed: Streamed | None = None
    """Where inputs are read as they are needed. `inputs` then has no columns."""
    files: tuple[Path, ...] = ()
    """That the user's function read it from. They are noted only where a model is judged."""

    @property
    def shape(self) -> tuple[int, ...]:
        """Of one input."""
        return self.streamed.shape if self.streamed else self.inputs.shape[1:]

    @property
    def classes(self) -> Categorical | None:
        return self.labels if isinstance(self.labels, Categorical) else None

    @property
    def targets(self) -> NDArray[Any]:
        """The labels as a model is trained on them."""
        return self.labels.codes if isinstance(self.labels, Categorical) else self.labels

    @property
    def width(self) -> int:
        """Of a model's output."""
        return len(self.classes.names) if self.classes else 1

    def records(
        self, rows: Indices, clients: Indices | None = None, device: str = "cpu"
    ) -> Records:
        inputs = rows[:, None] if self.streamed else self.inputs[rows]
        given = self.targets[rows], self.width, clients, device, self.task.name
        return replace(Records.of(inputs, *given), source=self.streamed)

    def sha256(self) -> str:
        table = None
        if self.table is not None:
            types = self.table.dtypes.to_dict() | self.types
            table = [f"{name}: {kind}" for name, kind in types.items()], self.fingerprints()
        inputs = self.examples.digests if self.examples else self.inputs
        content = self.streamed.content if self.streamed else inputs
        varies = ["random"] if self.streamed and self.streamed.is_random else []
        return digest(content, self.targets, self.classes and self.classes.names, table, *varies)

    def as_table(self) -> "Dataset":
        rows = len(self.inputs)
        table = pd.DataFrame(self.inputs.reshape(rows, -1)) if self.table is None else self.table
        return replace(self, inputs=np.arange(rows, dtype=np.float32)[:, None], table=table)

    def fingerprints(self) -> NDArray[np.uint64]:
        """Equal for rows with the same features and label."""
        if self.examples:
            features = pd.Series(self.examples.digests[:, 0])
        elif self.streamed:
            features = pd.Series(self.streamed.fingerprints)
        elif self.table is None:
            rows = self.inputs.reshape(len(self.inputs), -1)
            features = pd.Series([hash(row.tobytes()) for row in rows])
        else:
            features = pd.util.hash_pandas_object(self.table, index=False)
        return np.asarray(features.to_numpy().astype(np.uint64) + self.targets.view(np.uint64))

    @property
    def people(self) -> Indices:
        """The person of each row. Without ids, each row is one."""
        return self.ids.codes if self.ids else np.arange(len(self.inputs))

"""Records as the `DataLoader` that a user's code expects."""

from collections.abc import Sequence
from typing import Any

import torch
from torch.utils.data import DataLoader, Dataset

from unlearners.learners.adapters import Signature
from unlearners.records import Records

Example = tuple[Any, Any]


class Loader(DataLoader[Example]):
    """Batches of (inputs, labels). `by_client` has a loader for each client's share.

    One that shuffles is for training, so it applies the data's random transforms anew.
    """

    def __init__(
        self, records: Records, batch_size: int, shuffle: bool, takes: Signature | None = None
    ) -> None:
        examples = _Examples(records, shuffle and records.is_random, takes)
        super().__init__(examples, batch_size, shuffle=shuffle and len(records) > 0)
        self._records, self._batching = records, (batch_size, shuffle, takes)

    @property
    def by_client(self) -> dict[int, "Loader"]:
        shares = filter(None, self._records.by_client)
        return {int(s.all_clients[s.rows[0]]): Loader(s, *self._batching) for s in shares}


class _Examples(Dataset[Example]):
    """Like torchvision's data sets, it has `targets`, and gives a class as an `int`."""

    def __init__(self, records: Records, varies: bool, takes: Signature | None) -> None:
        self._records, self._varies, self._takes = records, varies, takes

    @property
    def targets(self) -> list[Any]:
        return list(self._records.labels.tolist())

    def __len__(self) -> int:
        return len(self._records)

    def __getitem__(self, index: int) -> Example:
        inputs, label = self.__getitems__([index])[0]
        return inputs, label if label.is_floating_point() else int(label)

    def __getitems__(self, indices: Sequence[int]) -> list[Example]:
        """Copies, so that code which edits a batch cannot edit the data."""
        rows = self._records.rows[list(indices)]
        seeds = torch.randint(2**32, (len(rows),)) if self._varies else None
        inputs, labels = self._records.inputs_at(rows, seeds), self._records.all_labels[rows]
        labels = labels.float() if labels.is_floating_point() else labels
        given = self._takes.unpack(inputs) if self._takes else inputs
        if isinstance(given, dict):
            given = [
                dict(zip(given, row, strict=True)) for row in zip(*given.values(), strict=True)
            ]
        elif isinstance(given, tuple):
            given = zip(*given, strict=True)
        return list(zip(given, labels, strict=True))

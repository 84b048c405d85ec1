"""Records as the `DataLoader` that a user's code expects."""

from collections.abc import Sequence

from torch import Tensor
from torch.utils.data import DataLoader, Dataset

from unlearners.records import Records


class Loader(DataLoader[tuple[Tensor, Tensor]]):
    """Batches of (inputs, labels). `by_client` has a loader for each client's share."""

    def __init__(self, records: Records, batch_size: int, shuffle: bool) -> None:
        super().__init__(_Examples(records), batch_size, shuffle=shuffle and len(records) > 0)
        self._records, self._batching = records, (batch_size, shuffle)

    @property
    def by_client(self) -> dict[int, "Loader"]:
        shares = filter(None, self._records.by_client)
        return {int(s.all_clients[s.rows[0]]): Loader(s, *self._batching) for s in shares}


class _Examples(Dataset[tuple[Tensor, Tensor]]):
    def __init__(self, records: Records) -> None:
        self._records = records

    def __len__(self) -> int:
        return len(self._records)

    def __getitem__(self, index: int) -> tuple[Tensor, Tensor]:
        return self.__getitems__([index])[0]

    def __getitems__(self, indices: Sequence[int]) -> list[tuple[Tensor, Tensor]]:
        """Copies, so that code which edits a batch cannot edit the data."""
        rows = self._records.rows[list(indices)]
        inputs, labels = self._records.all_inputs[rows].float(), self._records.all_labels[rows]
        labels = labels.float() if labels.is_floating_point() else labels
        return list(zip(inputs, labels, strict=True))

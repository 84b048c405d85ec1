"""The coin audit's pool: each run trains on a random half of its members, then forgets them."""

from dataclasses import dataclass, replace

import numpy as np
import torch
from numpy.typing import NDArray

from audit.common.seeds import stream
from audit.data.categorical import Indices
from unlearners import Request


@dataclass(frozen=True)
class Pool:
    whole: Request
    """`forget` holds the rows of all members; `retain` is trained on in every run."""
    members: Indices
    """For each of those rows, counting from 0."""
    seed: int

    @classmethod
    def of_request(cls, request: Request, owners: Indices, seed: int) -> "Pool":
        """`owners` gives the person or client of each forgotten row."""
        members = np.unique(owners, return_inverse=True)[1]
        return cls(replace(request, classes=()), members, seed)

    @classmethod
    def of_decoys(cls, request: Request, count: int, seed: int) -> "Pool":
        """Retained rows with wrong labels: a model can fit them only by remembering them."""
        rng, retain = stream(seed, "decoys"), request.retain
        chosen = rng.permutation(len(retain)) < count
        labels, wrong = retain.all_labels.clone(), retain.task.decoys(retain.labels, chosen, rng)
        labels[retain.rows[chosen]] = torch.as_tensor(wrong).to(labels)
        records = replace(retain, all_labels=labels)
        whole = Request(records[~chosen], records[chosen], (), request.validation)
        return cls(whole, np.arange(count), seed)

    @property
    def size(self) -> int:
        return int(self.members.max()) + 1

    def coins(self, run: int) -> NDArray[np.bool_]:
        """Exactly half are heads, so that runs are of one size and can be stacked."""
        return stream(self.seed, "coins", run).permutation(self.size) < self.size // 2

    def request(self, run: int) -> Request:
        return replace(self.whole, forget=self.whole.forget[self.coins(run)[self.members]])

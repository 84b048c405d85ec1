"""What tuning sees in place of the audit's rows and request. docs/tuning.md has the argument."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from audit.common.seeds import stream
from audit.data.categorical import Indices
from audit.jobs.coin_pool import Pool
from audit.jobs.context import Setup
from unlearners import Request

CANDIDATES = range(8)
"""The numbers of the requests that are like the real one."""
DECOYS = len(CANDIDATES)
"""The number of the request for mislabelled rows."""

_LENT_SHARE, _DECOY_SHARE = 0.05, 0.1
_FEWEST_TEST_ROWS = 10


@dataclass(frozen=True)
class StandIns:
    audited: Setup

    @cached_property
    def setup(self) -> Setup:
        """Trains on retained rows, tests on validation rows, and has a seed of its own.

        A few retained people are held out, since a method must not be judged by rows that it got.
        """
        real, seed = self.audited.split, int(stream(self.audited.seed, "tuning").integers(2**63))
        rows, clients = real.train[~real.forgotten], real.clients[~real.forgotten]
        people = np.unique(self.audited.data.people[rows], return_inverse=True)[1]
        places = stream(seed, "validation").permutation(people.max() + 1)[people]
        share = min(_LENT_SHARE, len(real.validation) / len(rows))
        lent = places < max(2, share * (people.max() + 1))
        split = replace(
            real,
            train=rows[~lent],
            forgotten=np.zeros((~lent).sum(), dtype=bool),
            clients=clients[~lent],
            validation=rows[lent],
            test=real.validation,
            classes=(),
            removed=rows[:0],
        )
        return replace(self.audited, split=split, seed=seed, decoys=None)

    @cached_property
    def size(self) -> tuple[int, int]:
        """Of the real request, in people, classes or clients, and in rows. Nothing else is read."""
        forgotten = self.audited.split.forgotten
        return len(np.unique(_owners(self.audited)[forgotten])), int(forgotten.sum())

    @property
    def decoys(self) -> int:
        return max(1, min(self.size[1], int(_DECOY_SHARE * len(self.setup.split.train))))

    def faults(self) -> list[str]:
        kind, held_out = self.audited.split.kind, len(self.audited.split.validation)
        others = len(np.unique(_owners(self.setup)))
        faults = []
        if held_out < _FEWEST_TEST_ROWS:
            faults.append(
                f"audit.tune judges its trials on the validation rows, and there are {held_out}; "
                f"hold out enough rows for {_FEWEST_TEST_ROWS}"
            )
        if others < self.size[0] + 2:
            faults.append(
                f"audit.tune needs a stand-in request for {self.size[0]:,} of the other "
                f"{'people' if kind == 'records' else kind} that leaves two, and there are "
                f"{others:,}; forget less, or remove audit.tune"
            )
        return faults

    def request(self, number: int) -> Request:
        setup, (count, rows) = self.setup, self.size
        if number == DECOYS:
            return Pool.of_decoys(setup.request, self.decoys, setup.seed).whole
        rng, owners = stream(setup.seed, "request"), _owners(setup)
        names, sizes = np.unique(owners, return_counts=True)
        alike = names[np.lexsort((rng.random(len(names)), np.abs(sizes - rows / count)))]
        chosen = alike.take(range(number * count, (number + 1) * count), mode="wrap")
        forgotten = np.isin(owners, chosen)
        if setup.split.kind == "records":  # A request by rows may take only some of a person's.
            forgotten[rng.permutation(np.flatnonzero(forgotten))[rows:]] = False
        classes = tuple(map(int, chosen)) if setup.split.kind == "classes" else ()
        train = setup.train
        return Request(train[~forgotten], train[forgotten], classes, setup.request.validation)


def _owners(setup: Setup) -> Indices:
    """Of each training row: what a request of this kind names."""
    split, data = setup.split, setup.data
    if split.kind == "clients":
        return split.clients
    return np.asarray((data.targets if split.kind == "classes" else data.people)[split.train])

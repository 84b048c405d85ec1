"""What all jobs of an audit share: the data, the request, the learner and the device."""

from dataclasses import dataclass
from functools import cached_property
from uuid import uuid4

import numpy as np
import torch
from torch import nn

from audit.common.hashing import digest
from audit.common.seeds import stream
from audit.data.categorical import Indices
from audit.data.dataset import Dataset
from audit.data.split import Split
from audit.jobs.coin_pool import Pool
from audit.jobs.environment import Machine
from audit.jobs.erasure import erasure_of
from audit.user_code.loading import UserCode
from unlearners import BaseLearner, Layout, Records, Request
from unlearners.contents.erasure import Erasure
from unlearners.probes.evaluation_sets import EvaluationSets
from unlearners.probes.pooling import Pooling
from unlearners.tasks import Task

ATTACKED_SAMPLE = 500
"""Attacks read the outputs on every forgotten record, and on this many retained and test ones."""

PILOT_RUNS = 2
"""Enough to see whether a user's learner varies from seed to seed."""

_LARGEST_BLOCK = 32


@dataclass(frozen=True)
class Setup:
    """Holds arrays only, so it is cheap to send to a worker, which makes its own tensors."""

    data: Dataset
    split: Split
    learner: BaseLearner
    seed: int
    machine: Machine
    decoys: int | None = None
    """The size of the coin audit's pool, unless that is the request."""
    code: tuple[UserCode, ...] = ()
    """All of the user's that a job may call."""
    undeclared_weights: tuple[str, ...] = ()
    """Nothing hashes them, so models that start from them serve only the audit that made them."""

    def __getstate__(self) -> dict[str, object]:
        sent = *self.__dataclass_fields__, "original_sha256", "sha256"
        return {name: getattr(self, name) for name in sent}

    @property
    def task(self) -> Task:
        return self.data.task

    @property
    def request_names(self) -> list[str]:
        """Of the forgotten classes."""
        classes = self.data.classes
        return [classes.names[code] for code in self.split.classes] if classes else []

    @cached_property
    def device(self) -> str:
        """Of this process, which may plan for a cluster's GPUs without having one."""
        return "cuda" if self.machine.device == "cuda" and torch.cuda.is_available() else "cpu"

    @cached_property
    def train(self) -> Records:
        return self._records(self.split.train, self.split.clients)

    @cached_property
    def request(self) -> Request:
        forgotten, validation = self.split.forgotten, self._records(self.split.validation)
        return Request(
            self.train[~forgotten], self.train[forgotten], self.split.classes, validation
        )

    @cached_property
    def untrained(self) -> nn.Module:
        return self.learner.build(self.request.retain, np.random.default_rng(0))

    @cached_property
    def evaluation(self) -> EvaluationSets:
        rng, test = stream(self.seed, "sample"), self._records(self.split.test)
        samples = {
            name: records[np.sort(rng.permutation(len(records))[:ATTACKED_SAMPLE])]
            for name, records in (("retain", self.request.retain), ("test", test))
        }
        attacked = {"forget": self.request.forget, **samples}
        pooling = Pooling.of(self.request, sum(map(len, attacked.values())))
        given = self.learner, self.untrained, self.request.retain, test
        return EvaluationSets(*given, attacked, pooling)

    @cached_property
    def erasure(self) -> Erasure:
        return erasure_of(self.data, self.split, self.request, self.learner)

    @cached_property
    def pool(self) -> Pool:
        if self.decoys:
            return Pool.of_decoys(self.request, self.decoys, self.seed)
        split = self.split
        owners = split.clients if split.kind == "clients" else self.data.people[split.train]
        return Pool.of_request(self.request, owners[split.forgotten], self.seed)

    @cached_property
    def layout(self) -> Layout:
        return self.learner.layout(self.untrained, self.train, self.machine.gpu_bytes)

    @cached_property
    def block(self) -> int:
        """Seeds in one job: a power of two whose models, or their clients, fit in one stack."""
        if "stackable" not in self.learner.capabilities:
            return PILOT_RUNS
        federation = self.learner.federated
        clients = (federation.participants or len(self.train.by_client)) if federation else 1
        fitting = max(1, self.layout.width // clients)
        return min(_LARGEST_BLOCK, 1 << (fitting.bit_length() - 1))

    @cached_property
    def data_sha256(self) -> str:
        """Of the data as it was read, whatever the request."""
        return self.data.source_sha256 or self.encoded_sha256

    @cached_property
    def encoded_sha256(self) -> str:
        """Of the data as models see it. It differs where fitting left something out."""
        return self.data.sha256()

    @cached_property
    def original_sha256(self) -> str:
        """Of all that the original models depend on. Other requests can reuse them."""
        rows = self.data_sha256, self.encoded_sha256, self.split.train, self.split.clients
        once = uuid4().hex if self.undeclared_weights else None
        machine = self.machine.sha256(self.learner.libraries)
        return digest(rows, once, self.learner.model_dump(), self.seed, machine)

    @cached_property
    def sha256(self) -> str:
        """Of all that any job's result depends on, apart from the job's own description."""
        return digest(self.original_sha256, vars(self.split))

    def _records(self, rows: Indices, clients: Indices | None = None) -> Records:
        return self.data.records(rows, clients, self.device)

"""One training as the user's own script would run it. A job holds no row but its own."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd
import torch
from torch import nn

from audit.data.categorical import Indices
from audit.model_files.formats import serialised
from audit.planning.plan import Plan
from audit.replay.rows import Given, given_rows
from audit.user_code.loading import UserCode
from reports.findings import Call
from unlearners import BaseLearner, Layout, Records, Run, complete
from unlearners.learners.estimator import TEST, TRAIN, VALIDATION, EstimatorLearner
from unlearners.learners.seeding import as_written


@dataclass(frozen=True)
class Job:
    learner: BaseLearner
    records: Records | None
    """None where the learner holds its table."""
    layout: Layout
    call: Call
    code: tuple[UserCode, ...]
    name: Path
    """Its ending says in which format the model is written."""

    @classmethod
    def of(
        cls, plan: Plan, rows: Given, call: Call, code: tuple[UserCode, ...], name: Path
    ) -> "Job":
        setup, learner, stated = plan.setup, plan.setup.learner, plan.settings.learner
        if isinstance(learner, EstimatorLearner):
            return cls(_with_only(learner, rows), None, Layout(), call, code, name)
        if "batch_size" not in stated.model_fields_set and stated.pretrained is None:
            # The plan sized it on the audit's split, in which the requested people had a say.
            unsized = learner.model_copy(update={"batch_size": stated.batch_size})
            learner = unsized.sized_for(given_rows(plan, call.rows).clients)
        records = setup.data.records(rows.train, rows.clients)
        # Our networks are laid out by their size; a user's learner remembers rows of past builds.
        layout = setup.layout if call.device == setup.device else Layout()
        return cls(_anew(learner), records, layout, call, code, name)

    def train(self, copies: Mapping[Path, Path] | None = None) -> nn.Module:
        """The code is loaded afresh and after seeding, since it may seed or draw on import."""
        device, seed = torch.device(self.call.device), self.call.seed
        with as_written(seed, device):
            for code in self.code:
                code.unload()
            for code in self.code:
                code.load((copies or {}).get(code.path) if code.path else None)
            if isinstance(learner := self.learner, EstimatorLearner):
                assert learner.source
                return learner.train_as_written(np.arange(len(learner.source.sides)), seed)
            assert self.records is not None
            inputs, labels = self.records.all_inputs, self.records.all_labels
            records = replace(
                self.records, all_inputs=inputs.to(device), all_labels=labels.to(device)
            )
            run = Run(np.random.default_rng(seed))
            return complete([learner.train(records, run)], self.layout)[0]

    def __call__(self, copies: Mapping[Path, Path] | None = None) -> bytes:
        return serialised(self.train(copies), self.name, self.learner)


def _anew(learner: BaseLearner) -> BaseLearner:
    """Without its private attributes."""
    return type(learner).model_construct(learner.model_fields_set, **dict(learner))


def _with_only(learner: EstimatorLearner, rows: Given) -> EstimatorLearner:
    source = learner.source
    assert source
    present = np.sort(np.r_[rows.train, rows.validation, rows.test])
    sides = np.full(len(source.sides), TEST)
    sides[rows.train], sides[rows.validation] = TRAIN, VALIDATION
    targets, classes, table = source.targets[present], learner.classes, source.read(present)
    if classes is not None:
        used, targets = np.unique(targets, return_inverse=True)
        classes = classes[used]
    own = replace(
        source,
        read=_Table(*table),
        targets=targets,
        people=pd.factorize(source.people[present])[0],
        sides=sides[present],
        validation=present[:0],
        unsplit=present[:0],
    )
    left = {"table": table[0][:0], "types": {}, "retained_classes": None}
    return learner.model_copy(update={"source": own, "classes": classes, **left})


@dataclass(frozen=True)
class _Table:
    inputs: pd.DataFrame
    labels: pd.Series

    def __call__(self, _: Indices) -> tuple[pd.DataFrame, pd.Series]:
        return self.inputs, self.labels

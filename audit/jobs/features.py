"""What a frozen base gives for each row. It is computed once, for every seed and method."""

from functools import partial

import numpy as np
import torch

from audit.common.hashing import digest
from audit.data.categorical import Indices
from audit.jobs.context import Setup
from audit.jobs.job import Job
from audit.storage.cache import Arrays, Results
from unlearners.learners.pretrained.front import Front

_ROWS_IN_A_JOB = 2048


def feature_jobs(setup: Setup) -> tuple[Job, ...]:
    """None unless the learner has a frozen front. Training rows' keys hold for any request."""
    if "frozen_front" not in setup.learner.capabilities:
        return ()
    split, front = setup.split, _front(setup)
    cut = setup.learner.model_dump(include={"base_sha256", "truncate"})
    common = setup.data_sha256, cut, setup.machine.sha256(setup.learner.libraries)
    jobs = []
    for rows in (split.train, np.union1d(split.validation, split.test)):
        if (lengths := front.examples.lengths) is not None:
            rows = rows[np.argsort(lengths[rows], kind="stable")]
        for part in np.array_split(rows, -(-len(rows) // _ROWS_IN_A_JOB)):
            key = digest("features", common, part)
            jobs.append(Job(key, "Run the frozen base", 1, partial(_compute, part)))
    return tuple(jobs)


def load_features(setup: Setup, results: Results) -> None:
    """Once in each process."""
    keys = {job.key for job in feature_jobs(setup)}
    if keys and (front := _front(setup)).stored != keys:
        for stored in (results[key] for key in keys):
            front.keep(stored["rows"], torch.tensor(stored["features"], device=setup.device))
        front.stored = keys


def _compute(rows: Indices, setup: Setup, results: Results) -> Arrays:
    features = _front(setup).computed(rows, torch.device(setup.device))
    return {"rows": rows, "features": features.cpu().numpy()}


def _front(setup: Setup) -> Front:
    front: Front = vars(setup.learner)["front"]
    return front

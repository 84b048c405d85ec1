"""The rows and ids that a model's contents are searched for."""

import numpy as np

from audit.jobs.context import Setup
from unlearners.contents.erasure import Erasure


def erasure_of(setup: Setup) -> Erasure:
    data, split = setup.data, setup.split
    requested = np.concatenate([split.train[split.forgotten], split.removed])
    people = data.people[requested]
    # Where a class or some rows are forgotten, a person may stay, and their id with them.
    stays = np.isin(people, data.people[split.train[~split.forgotten]])
    ids = np.where(stays, "", np.array(data.ids.names)[people]).tolist() if data.ids else []
    rows, test = (data.records(each, None, setup.device) for each in (requested, split.test))
    return Erasure(
        retain=setup.request.retain,
        requested=rows,
        trained=np.isin(requested, split.train),
        people=people,
        ids=tuple(ids),
        validation=setup.request.validation,
        test=test,
        learner=setup.learner,
    )

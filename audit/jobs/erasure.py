"""The rows and ids that a model's contents are searched for."""

import numpy as np

from audit.data.dataset import Dataset
from audit.data.split import Split
from unlearners import BaseLearner, Request
from unlearners.contents.erasure import Erasure


def erasure_of(data: Dataset, split: Split, request: Request, learner: BaseLearner) -> Erasure:
    device = str(request.retain.device)
    requested = np.concatenate([split.train[split.forgotten], split.removed, split.deleted])
    people = data.people[requested]
    # Where a class or some rows are forgotten, a person may stay, and their id with them.
    stays = np.isin(people, data.people[split.train[~split.forgotten]])
    ids = np.where(stays, "", np.array(data.ids.names)[people]).tolist() if data.ids else []
    earlier = np.isin(requested, split.deleted)
    was_in_training = earlier if data.held_out is None else earlier & ~data.held_out[requested]
    rows, test = (data.records(each, None, device) for each in (requested, split.test))
    return Erasure(
        retain=request.retain,
        requested=rows,
        trained=np.isin(requested, split.train) | was_in_training,
        earlier=earlier,
        people=people,
        ids=tuple(ids),
        validation=request.validation,
        test=test,
        learner=learner,
    )

"""Whom a file seems to know best. It only orders a search, and decides nothing."""

from collections.abc import Mapping

import numpy as np
import torch
from torch import nn

from audit.data.categorical import Indices
from audit.jobs.context import Setup
from unlearners.inference import logits

_LEAST_LOSS = 1e-6


def by_suspicion(
    people: Mapping[int, Indices], judged: nn.Module, replayed: nn.Module, setup: Setup
) -> list[int]:
    """First those on whose rows the file's loss lies furthest below the replay's."""
    rows = np.concatenate(list(people.values()))
    owners = np.repeat(np.arange(len(people)), [len(each) for each in people.values()])
    has_label = setup.data.targets[rows] >= 0 if setup.data.classes else np.ones(len(rows), bool)
    records = setup.data.records(rows[has_label], None, setup.device)
    if not len(records):
        return list(people)

    def losses(model: nn.Module) -> np.typing.NDArray[np.float64]:
        outputs = torch.as_tensor(logits(model, records), device=records.device)
        each = setup.task.loss(model).each(outputs, records.all_labels)
        return np.asarray(each.cpu().numpy(), np.float64).clip(_LEAST_LOSS)

    # The root evens out how much a loss varies by chance, which grows with the loss.
    gains = np.nan_to_num(np.sqrt(losses(replayed)) - np.sqrt(losses(judged)))
    scores = np.bincount(owners[has_label], gains, len(people))
    places = list(people)
    return [places[each] for each in np.argsort(-scores, kind="stable")]

"""The attacker who holds a model and the one released before it, and asks who left in between."""

from hashlib import sha256
from pathlib import Path

import numpy as np
import torch
from numpy.typing import NDArray

from audit.common.errors import InputError
from audit.common.seeds import stream
from audit.erasures.entries import Certified, Made
from audit.metrics.before_after import before_after
from audit.model_files.folders import read_model
from audit.model_files.formats import load_model
from audit.planning.ledger_state import LedgerState
from audit.planning.plan import Plan
from audit.user_code.loading import UserCode
from reports.findings import BeforeAfter
from unlearners import Records, released
from unlearners.inference import logits

_MOST_PEOPLE = 1_000


def compare_releases(plan: Plan, state: LedgerState, path: Path) -> BeforeAfter | None:
    """None unless the earlier file is still in its place, and the table has the rows."""
    if not (earlier := _predecessor(state)):
        return None
    setup, rng = plan.setup, stream(plan.setup.seed, "before and after")
    train, people = setup.split.train, setup.data.people
    later = [each.rows for each in state.people if state.asked_at[each.key] > earlier.covers]
    left = np.isin(train, np.concatenate([train[:0], *later]))
    groups = [np.unique(people[train[each]]) for each in (left, ~setup.split.forgotten)]
    if not all(map(len, groups)):
        return None
    chosen = np.isin(
        people[train], np.concatenate([rng.permutation(g)[:_MOST_PEOPLE] for g in groups])
    )
    try:
        contents = read_model(old_path := state.book.file_of(earlier)), read_model(path)
        if sha256(contents[0]).hexdigest() != earlier.model_sha256:
            return None
        old, new = (
            _losses(content, place, plan, setup.train[chosen])
            for content, place in zip(contents, (old_path, path), strict=True)
        )
    except InputError:  # It is gone, or was made for other columns than today's.
        return None
    if not np.isfinite([old, new]).all():
        return None
    return before_after(old, new, people[train[chosen]], left[chosen], earlier.model_sha256)


def _predecessor(state: LedgerState) -> Made | Certified | None:
    """The last other model before this one that did not fail."""
    found: dict[str, Made | Certified] = {}
    for entry in state.book.models():
        if entry.model_sha256 == state.model_sha256:
            break
        if isinstance(entry, Certified) and entry.verdict == "failed":
            found.pop(entry.model_sha256, None)
        else:
            found.setdefault(entry.model_sha256, entry)
    return next(reversed(found.values()), None)


def _losses(content: bytes, path: Path, plan: Plan, records: Records) -> NDArray[np.float64]:
    setup, method = plan.setup, plan.specs[-1].method
    untrained = method.build(setup.learner, setup.request, np.random.default_rng(0))
    model = load_model(content, path, released(untrained), setup)
    with UserCode("the model", "").blamed():
        outputs = torch.as_tensor(logits(model, records)).double()
    losses = setup.task.loss(model).each(outputs, torch.as_tensor(records.labels))
    return np.asarray(losses.detach().cpu(), dtype=np.float64)

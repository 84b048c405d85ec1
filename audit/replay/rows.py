"""The rows of a replay. Nothing in their choice or order depends on anyone who is left out."""

from dataclasses import dataclass

import numpy as np

from audit.data.categorical import Indices
from audit.data.request import Mask
from audit.data.split import clients_of, drawn_among
from audit.planning.plan import Plan
from reports.findings import Rows


@dataclass(frozen=True)
class Given:
    """Row numbers of the table, in its order."""

    train: Indices
    clients: Indices
    validation: Indices
    test: Indices
    """No model is trained on them, but they have a say in the types of columns."""


def rule_for(plan: Plan, is_ours: bool) -> Rows:
    """`is_ours`: whether `train` or `unlearn` makes the model. No other script has our split."""
    data, settings = plan.setup.data, plan.settings
    if settings.forget.clients and not data.clients:
        return "simulated_clients"
    if data.held_out is not None:
        return "stated_split"
    return "own_split" if is_ours and settings.learner.fit is None else "every_row"


def given_rows(plan: Plan, rule: Rows, back: Indices | None = None) -> Given:
    """Without the requested people and the earlier ones, but for the rows that are put `back`."""
    data, split, present = plan.setup.data, plan.setup.split, _retained(plan)
    if back is not None:
        # A class that left with an earlier request has no label.
        present[back[data.targets[back] >= 0] if data.classes else back] = True
    if rule == "simulated_clients":
        own = present[split.train]
        return Given(
            split.train[own], _numbered(split.clients[own]), *_held_out(plan, present, split.train)
        )
    held_out = np.zeros_like(present) if data.held_out is None else data.held_out
    if rule == "own_split":
        held_out = drawn_among(data, present, plan.settings)
    train = np.flatnonzero(present & ~held_out)
    clients = clients_of(data, train, plan.settings.learner.federated, plan.setup.seed)
    return Given(train, _numbered(clients.codes), *_held_out(plan, present, train))


def original_rows(plan: Plan, rule: Rows) -> Given:
    """With this request's people. The audit of a method takes these for the original's rows."""
    split = plan.setup.split
    if rule == "own_split" and plan.has_rows and not plan.ledger:
        held_out = _held_out(plan, _retained(plan), split.train)
        return Given(split.train, _numbered(split.clients), *held_out)
    current = (person.rows for person in plan.requested if not person.is_earlier)
    back = np.setdiff1d(np.concatenate([split.train[:0], *current]), split.deleted)
    return given_rows(plan, rule, back)


def fewer(given: Given, count: int) -> Given:
    kept = np.sort(np.random.default_rng(0).permutation(len(given.train))[:count])
    return Given(given.train[kept], given.clients[kept], given.validation, given.test[:count])


def _retained(plan: Plan) -> Mask:
    data, split = plan.setup.data, plan.setup.split
    retained = np.zeros(len(data.inputs), dtype=bool)
    retained[np.r_[split.train[~split.forgotten], split.validation, split.test]] = True
    for person in plan.requested:
        retained[person.rows] = False
    return retained


def _held_out(plan: Plan, present: Mask, train: Indices) -> tuple[Indices, Indices]:
    """Only the user's own split names rows for validation."""
    others, named = present.copy(), plan.setup.data.validation
    others[train] = False
    validation = np.zeros_like(others) if named is None else others & named
    return np.flatnonzero(validation), np.flatnonzero(others & ~validation)


def _numbered(clients: Indices) -> Indices:
    """A gap in the numbers would show that a client has left."""
    return np.unique(clients, return_inverse=True)[1]

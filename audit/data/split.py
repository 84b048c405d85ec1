"""Dividing a data set's rows into forgotten, retained, validation and test rows."""

from dataclasses import dataclass, field, replace
from hashlib import blake2b
from pathlib import Path

import numpy as np

from audit.common import limits
from audit.common.errors import InputError, listed
from audit.common.seeds import stream
from audit.config.settings import AuditFile, ForgetSettings
from audit.data.categorical import Categorical, Indices
from audit.data.dataset import Dataset
from audit.data.ids import canonical_id
from audit.data.request import Asked, Mask, Named, named_rows
from audit.data.requested import RequestedPerson, requested_people
from unlearners import Federation
from unlearners.records import RequestKind

_VALIDATION_SHARE, _MOST_VALIDATION = 0.25, 1_000

Lots = np.typing.NDArray[np.float64]
"""[2, rows], even between 0 and 1: for being held out, and then for validation."""


@dataclass(frozen=True)
class Split:
    """Row numbers of the data set. All rows of one person lie on one side of our own split."""

    train: Indices
    forgotten: Mask
    """For each training row."""
    clients: Indices
    """Likewise."""
    validation: Indices
    test: Indices
    kind: RequestKind
    classes: tuple[int, ...]
    removed: Indices
    """Held-out rows that the request covers. They are neither validation nor test rows."""
    deleted: Indices
    """Rows of earlier deletions that are still in the table. They are on neither side."""


@dataclass(frozen=True)
class RequestNotes:
    """What became of the request. The names are private; the findings give only their number."""

    not_found: list[str]
    only_held_out: list[str]
    deleted_earlier: int
    deleted_not_found: list[str]
    people: list[RequestedPerson] = field(repr=False, compare=False)


def split_rows(
    data: Dataset, settings: AuditFile, base: Path, asked: Asked | None = None
) -> tuple[Split, RequestNotes]:
    """`asked` is the request, where a ledger holds it. The notes then list only `data.deleted`."""
    seed, named = settings.audit.seed, named_rows(data, settings, base)
    listed_ones, lots = named, None
    if asked:
        deleted = named.deleted | asked.deleted
        named, lots = replace(named, rows=asked.rows & ~deleted, deleted=deleted), _lots(data, seed)
    train, held_out = _sides(data, named, settings, bool(asked and asked.keeps_split))
    clients = clients_of(data, train, settings.learner.federated, seed)
    classes = _classes(data, settings.forget)
    forgotten = _forgotten(data, train, clients, classes, settings) | named.rows[train]
    covered = _covered(data, named, train, forgotten, classes, settings.forget)
    validation = _validation(data, held_out & ~covered, seed, lots)
    test = held_out & ~(validation if data.validation is None else data.validation)
    if not classes:  # The report gives the accuracy on a forgotten class, so its test rows stay.
        test &= ~covered
    removed = np.flatnonzero(held_out & ~validation & ~test)
    kind: RequestKind = (
        "classes" if classes else "clients" if settings.forget.clients else "records"
    )
    rows = np.flatnonzero(validation), np.flatnonzero(test)
    split = Split(
        train,
        forgotten,
        clients.codes,
        *rows,
        kind,
        classes,
        removed,
        np.flatnonzero(named.deleted),
    )
    unlearnt = _only_held_out(data, named.rows, train, settings.forget)
    # Whoever validated may have shaped a model too, and a replay needs no forgotten row.
    validated = data.validation is not None and bool(data.validation[removed].any())
    may_be_empty = settings.forget.already_erased or asked is not None or validated
    if unlearnt and not (forgotten.any() or may_be_empty):
        raise InputError(
            f"forget: {listed(unlearnt)} is only in the test set, so no model has learnt it"
        )
    _check(data, split, may_be_empty)
    people = requested_people(
        data, listed_ones, listed_ones.rows if asked else covered, settings.data
    )
    return split, RequestNotes(
        named.not_found, unlearnt, int(named.deleted.sum()), named.deleted_not_found, people
    )


def _classes(data: Dataset, forget: ForgetSettings) -> tuple[int, ...]:
    if not forget.classes:
        return ()
    if data.classes is None:
        raise InputError(f"forget.classes: {data.task.name} has no classes; forget ids or rows")
    return tuple(data.classes.find(forget.classes, "forget.classes"))


def _lots(data: Dataset, seed: int) -> Lots:
    """A hash of the id alone, so that nobody changes sides when other rows come or go."""
    names = data.ids.names if data.ids else []
    hashes = (blake2b(f"{seed} {canonical_id(name)}".encode(), digest_size=8) for name in names)
    numbers = np.frombuffer(b"".join(each.digest() for each in hashes), "<u4").reshape(-1, 2)
    return np.asarray(numbers / 2**32)[data.people].T


def _sides(
    data: Dataset, named: Named, settings: AuditFile, keeps_split: bool
) -> tuple[Indices, Mask]:
    """The training rows, and which are held out. Rows of earlier deletions are in neither."""
    held_out = data.held_out
    if held_out is None:
        held_out = drawn_among(data, None, settings)
        if not keeps_split:
            held_out &= ~np.isin(data.people, data.people[named.rows])
    train, held_out = np.flatnonzero(~held_out & ~named.deleted), held_out & ~named.deleted
    if not (len(train) and held_out.any()):
        raise InputError(
            f"the split leaves {len(train):,} rows to train on and {held_out.sum():,} to test on; "
            "each side needs some"
        )
    return train, held_out


def drawn_among(data: Dataset, rows: Mask | None, settings: AuditFile) -> Mask:
    """The held-out side of our own split, as if the table had only these rows."""
    share, seed = settings.data.test_share, settings.audit.seed
    if settings.forget.ledger:
        return np.asarray(_lots(data, seed)[0] < share)
    return _draw(data, share, stream(seed, "split"), rows)


def _forgotten(
    data: Dataset,
    train: Indices,
    clients: Categorical,
    classes: tuple[int, ...],
    settings: AuditFile,
) -> Mask:
    forget = settings.forget
    if forget.random:
        rng = stream(settings.audit.seed, "request")
        return _random_people(data.people[train], forget.random, rng)
    if forget.clients and not clients.names:
        raise InputError("forget.clients needs data.client or a [learner.federated] section")
    if forget.clients:
        return np.isin(clients.codes, clients.find(forget.clients, "forget.clients"))
    return np.isin(data.targets[train], classes)


def _covered(
    data: Dataset,
    named: Named,
    train: Indices,
    forgotten: Mask,
    classes: tuple[int, ...],
    forget: ForgetSettings,
) -> Mask:
    """The rows that the request covers, on either side of the split.

    A request for rows or clients may leave some of a person's training rows. If it leaves none,
    it covers the whole person.
    """
    if classes:
        return np.isin(data.targets, classes)
    rows = named.rows.copy()
    rows[train[forgotten]] = True
    if forget.clients and data.clients:
        rows |= np.isin(data.clients.codes, data.clients.find(forget.clients, "forget.clients"))
    gone = np.setdiff1d(data.people[rows], data.people[train[~forgotten]])
    return rows | np.isin(data.people, gone)


def _validation(data: Dataset, candidates: Mask, seed: int, lots: Lots | None) -> Mask:
    """Drawn among the candidates alone, so that no other row has a say in which are taken."""
    if data.validation is not None:
        return candidates & data.validation
    share = min(_VALIDATION_SHARE, _MOST_VALIDATION / max(1, int(candidates.sum())))
    if lots is not None:
        return np.asarray(candidates & (lots[1] < share))
    return candidates & _draw(data, share, stream(seed, "validation"), candidates)


def _only_held_out(data: Dataset, named: Mask, train: Indices, forget: ForgetSettings) -> list[str]:
    if (forget.ids or forget.ledger) and data.ids:
        return [
            data.ids.names[code] for code in np.setdiff1d(data.people[named], data.people[train])
        ]
    return [str(row) for row in np.setdiff1d(np.flatnonzero(named), train)]


def _draw(data: Dataset, share: float, rng: np.random.Generator, among: Mask | None = None) -> Mask:
    """The rows of a share of the people, evenly over the classes of their first rows."""
    rows = np.arange(len(data.inputs)) if among is None else np.flatnonzero(among)
    people, first = np.unique(data.people[rows], return_index=True)
    by_class = np.lexsort((rng.random(len(people)), data.task.strata(data.targets[rows[first]])))
    taken = np.diff(np.floor(np.arange(len(people) + 1) * share)) > 0
    return np.isin(data.people, people[by_class[taken]])


def clients_of(
    data: Dataset, train: Indices, federation: Federation | None, seed: int
) -> Categorical:
    if data.clients:
        if federation and (clash := federation.model_fields_set & {"clients", "bias", "dirichlet"}):
            raise InputError(
                f"data.client already says who holds each row; remove {listed(sorted(clash))} from "
                "learner.federated"
            )
        return Categorical(data.clients.codes[train], data.clients.names)
    if federation is None:
        return Categorical(np.zeros(len(train), dtype=np.int64), [])
    if federation.clients > len(train) // 2:
        raise InputError(
            f"learner.federated.clients = {federation.clients} is too many for {len(train):,} "
            f"training rows; use at most {len(train) // 2}"
        )
    owners = federation.partition(data.task.strata(data.targets[train]), stream(seed, "partition"))
    return Categorical(owners, [str(client) for client in range(federation.clients)])


def _random_people(people: Indices, count: int, rng: np.random.Generator) -> Mask:
    candidates = np.unique(people)
    if count >= len(candidates):
        raise InputError(
            f"forget.random = {count} leaves nothing of the {len(candidates):,} in training; use "
            "fewer"
        )
    return np.isin(people, rng.choice(candidates, count, replace=False))


def _check(data: Dataset, split: Split, may_be_empty: bool) -> None:
    labels, count = data.targets[split.train], int(split.forgotten.sum())
    names = data.classes.names if data.classes else []
    if absent := [names[code] for code in split.classes if code not in labels]:
        raise InputError(f"forget.classes: no training row is of class {listed(absent)}; remove it")
    if count > limits.FORGOTTEN_ROWS or not (count or may_be_empty):
        raise InputError(
            f"the request covers {count:,} training rows; an audit takes 1 to "
            f"{limits.FORGOTTEN_ROWS:,}"
        )
    retained = np.unique(labels[~split.forgotten])
    if len(retained) < 2:
        what = "classes" if names else "different labels"
        raise InputError(f"the request leaves fewer than two {what} to train on; forget less")
    if not len(split.test):
        raise InputError(
            f"no test row is left: of the held-out rows, {len(split.validation):,} are for "
            f"validation and the request covers {len(split.removed):,}; hold out others to test"
        )
    if names and not np.isin(data.targets[split.test], retained).any():
        raise InputError("no test row is of a class that remains; hold out more rows")

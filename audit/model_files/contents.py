"""What a model file holds that no test of its answers can see.

An accusation needs proof. Whatever is neither proof nor accounted for is counted as unjudged.
"""

import json
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from io import BytesIO
from logging import getLogger
from math import prod
from pathlib import Path
from typing import Any
from zipfile import ZipFile

import torch
from torch import Tensor, nn

from audit.common.errors import listed
from audit.jobs.context import Setup
from audit.model_files import boosters
from audit.model_files.archives import unread
from audit.model_files.checkpoints import leftovers
from audit.model_files.pretrained.contents import texts_among, unjudged_parts
from unlearners.contents.booster_categories import categories_in_booster
from unlearners.contents.fitted_statistics import Fit, Statistics
from unlearners.contents.own_columns import count_own_columns
from unlearners.contents.parts import parts
from unlearners.contents.searches import stale_searches
from unlearners.contents.spare_parts import count_spare_parts
from unlearners.contents.stored_rows import rows_in_model, rows_in_tensors
from unlearners.contents.stored_words import Texts, ids_in, spelt
from unlearners.learners.estimator import Fitted
from unlearners.learners.pretrained.learner import PretrainedLearner


@dataclass(frozen=True)
class Contents:
    stored_rows: int
    """Requested rows that can be read from the file, anywhere in it."""
    fitted_on_request: bool
    """Whether a scaler, an imputer or the like was provably fitted with requested rows."""
    unjudged: int
    """Other tensors, tables or texts, which the tests did not judge."""


def examine_contents(content: bytes, path: Path, model: nn.Module, setup: Setup) -> Contents:
    """`model` is what `load_model` made of `content`. An estimator is retrained once."""
    erasure = setup.erasure
    statistics = Statistics(erasure)
    stored, fits = rows_in_model(model, erasure), statistics.fits(model)
    if isinstance(model, Fitted):
        if boosters.is_native(path):
            left = boosters.leftovers(content, path, model.estimator)
        else:
            left = list(_skops_leftovers(content, model))
        stored |= categories_in_booster(model, erasure)
        stored |= spelt(Texts(parts(left)), model, erasure)
        # A setting is no proof, since the user may have listed it by hand.
        unjudged = len(left) + bool(spelt(Texts(parts(model.estimator)), model, erasure).any())
        unjudged += count_own_columns(model, erasure)
        if not boosters.is_native(path):  # Which holds no Python object.
            unjudged += count_spare_parts(model, erasure) + stale_searches(model, erasure)
    elif isinstance(setup.learner, PretrainedLearner):
        named = unjudged_parts(content, path, setup.learner)
        stored |= texts_among(named, setup)
        if unjudged := len(named):  # Said now, since the audit that follows may take hours.
            getLogger("audit").warning("%s cannot pass while it holds %s", path, listed(named, 12))
    else:
        left = leftovers(content, path, setup.learner.unwrap(model))
        tensors, width = list(_tensors(left)), prod(erasure.retain.shape)
        tables = (table for each in tensors for table in _as_rows(each, width))
        stored |= rows_in_tensors(tables, model, erasure) | ids_in(Texts(parts(left)), erasure)
        fits += [Fit.REQUESTED for each in tensors if statistics.is_old_mean(each)]
        unjudged = len(left)
    return Contents(int(stored.sum()), Fit.REQUESTED in fits, unjudged + fits.count(Fit.UNKNOWN))


def _tensors(left: list[Any]) -> Iterator[Tensor]:
    for part in parts(left):
        if isinstance(part, Tensor) and not (part.is_quantized or part.is_complex()):
            yield part.detach().to_dense()
        elif isinstance(part, list | tuple) and part and isinstance(part[0], int | float):
            with suppress(TypeError, ValueError, RuntimeError):  # Not all of them are numbers.
                yield torch.tensor(part, dtype=torch.float64)
        elif isinstance(part, str) and part.startswith("["):
            with suppress(ValueError, RecursionError):
                yield from _tensors(json.loads(part))


def _as_rows(tensor: Tensor, width: int) -> Iterator[Tensor]:
    """The ways in which it may hold rows: in order, transposed, or with a label at one end."""
    if tensor.numel() % width == 0:
        yield tensor.reshape(-1, width)
    if tensor.dim() == 2 and len(tensor) == width:
        yield tensor.T
    if tensor.dim() and tensor.shape[-1] == width + 1:
        table = tensor.reshape(-1, width + 1)
        yield from (table[:, 1:], table[:, :-1])


def _skops_leftovers(content: bytes, model: Fitted) -> Iterator[Any]:
    """Members that no object refers to, and entries of the schema that skops does not write."""
    import skops.io

    known = {key for node in _nodes(skops.io.dumps(model.estimator)) for key in node}
    nodes = _nodes(content)
    yield from (json.dumps(node[key]) for node in nodes for key in node.keys() - known)
    read = {"schema.json", *(str(node["file"]) for node in nodes if "file" in node)}
    yield from unread(content, read.__contains__)


def _nodes(content: bytes) -> list[dict[str, Any]]:
    with ZipFile(BytesIO(content)) as archive:
        schema = json.loads(archive.read("schema.json"))
    return [part for part in parts(schema) if isinstance(part, dict) and "__loader__" in part]

"""Whether the learner's models can be run on the data, and their outputs be kept."""

import numpy as np
import torch

from audit.common import limits
from audit.common.errors import InputError
from audit.config.settings import AuditSettings
from audit.data.fitting import left_out_hint
from audit.jobs.context import Setup
from audit.user_code.loading import UserCode
from unlearners import Records
from unlearners.inference import logits
from unlearners.learners.base import Unusable


def check_models(setup: Setup, audit: AuditSettings) -> None:
    capabilities = setup.learner.capabilities
    if "gradients" not in capabilities and audit.threat_model == "weights":
        raise InputError('audit.threat_model = "weights" needs a network; use "outputs"')
    if "fine_tuned" in capabilities and audit.threat_model == "weights":
        raise InputError(
            'audit.threat_model = "weights" needs learner.trainable = "head"; use "outputs"'
        )
    if "gradients" in capabilities and "stackable" not in capabilities:
        _check_network(setup)
    records = sum(len(records) for records in setup.evaluation.attacked.values())
    if (values := audit.runs * records * setup.evaluation.width) > limits.OUTPUT_VALUES:
        raise InputError(
            f"audit.runs = {audit.runs} gives {values:,} outputs for each method, over the limit "
            f"of {limits.OUTPUT_VALUES:,}; use fewer runs, or split the request"
        )


def _check_network(setup: Setup) -> None:
    data, hint = setup.data, left_out_hint(setup.data)
    given = data.signature or f"inputs of shape {data.shape}"
    try:
        with UserCode(f"{setup.learner.network}, on {given},", "").blamed():
            shape = _try_network(setup)
    except _Refused as error:
        raise InputError(f"learner.network: {error}{hint}") from None
    except InputError as error:
        raise InputError(f"{error}{hint or _remedy(str(error), setup)}") from error
    if shape != (2, data.width):
        wanted = f"{data.width} classes" if data.classes else "one number for each"
        raise InputError(
            f"learner.network gives outputs of shape {shape} for 2 rows, and the data has "
            f"{wanted}{hint or '; change its last layer, or data.label'}"
        )


class _Refused(InputError):
    """By us, in words that need no traceback."""


def _try_network(setup: Setup) -> tuple[int, ...]:
    """The shape of its outputs on two rows. An embedding must have a row for every index, too."""
    try:
        model = setup.untrained
    except Unusable as error:
        raise _Refused(str(error)) from error
    shape = logits(model, setup.train[:2]).shape
    for records in (setup.train, setup.evaluation.test):
        logits(model, _extremes(records))
    return shape


def _extremes(records: Records) -> Records:
    """Rows that hold the least or greatest value of an input; for a wide one, of any part of it."""
    if records.source or not records:
        return records[:2]
    values = records.all_inputs.flatten(1)
    parts = values.tensor_split(min(values.shape[1], 16), dim=1)
    rows = [place for part in parts for place in (part.amax(1).argmax(), part.amin(1).argmin())]
    return records[np.unique(torch.stack(rows).cpu().numpy())]


def _remedy(failure: str, setup: Setup) -> str:
    if "index out of range" in failure and not setup.data.streamed:
        inputs = setup.data.inputs
        return (
            f"\nThe inputs run from {inputs.min():,.0f} to {inputs.max():,.0f}; give each "
            "embedding a row for every index from 0 to its greatest"
        )
    return (
        "\nMake the network take these inputs, or say which it takes in data.inputs, and leave "
        "out learner.scale for integers; see docs/pytorch.md"
    )

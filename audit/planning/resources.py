"""The memory and disk that an audit of methods needs, from the sizes of its arrays."""

import shutil
from dataclasses import dataclass

import psutil

from audit.common.errors import Faults
from audit.common.hashing import stamp
from audit.jobs.context import Setup
from audit.planning.plan import Plan
from audit.storage.files import place
from audit.storage.private_cache import RUNS
from reports.text.formats import gigabytes
from unlearners.inference import trace
from unlearners.training.weights import size_in_bytes

_PROCESS = 700_000_000
"""Python with torch and the other libraries loaded."""
_ARMS = 4
"""The groups of models whose outputs an attack holds at once."""
_WORKING_COPIES = 3
"""Of activations or outputs while they are worked on: gradients, features and their fits."""


@dataclass(frozen=True)
class Resources:
    """Estimates, in bytes."""

    memory: int
    """Of all processes together."""
    disk: int
    """In the cache, if every method takes its whole budget."""


def checked_resources(plan: Plan, workers: int) -> Resources:
    """Raises `InputError` where even the arrays themselves would not fit."""
    setup, runs = plan.setup, plan.criteria.runs
    is_stored = "storable" in setup.learner.capabilities
    state = size_in_bytes(setup.learner.state(setup.untrained)) if is_stored else 0
    attacked = sum(map(len, setup.evaluation.attacked.values()))
    outputs = runs * (4 * attacked * setup.evaluation.width + len(setup.split.test))
    methods = [spec.method for spec in plan.specs[1:]]
    trainings = 2 + 2 * sum(method.training is not None for method in methods)
    trainings += 2 * bool(plan.searches)  # About as many as tuning's trials share.
    groups = 2 + sum(3 if method.reads_model else 1 for method in methods)
    disk = runs * state * trainings + outputs * groups
    # A process holds the data as it was read, and again as tensors.
    data = 2 * setup.data.inputs.nbytes
    work = max(_activations(setup) + setup.block * state, _ARMS * outputs)
    processes = 1 if workers == 1 else workers + 1
    faults = Faults(_memory_faults(data, work, workers))
    if disk > (room := _room_in_cache()):
        faults.append(
            f"the audit would write {gigabytes(disk)} to the cache, which has room for "
            f"{gigabytes(room)}; set UNLEARN_AUDIT_CACHE to a larger disk, or lower audit.runs"
        )
    faults.raise_any()
    return Resources(processes * (_PROCESS + data) + workers * _WORKING_COPIES * work, disk)


def _activations(setup: Setup) -> int:
    """Of one step, where they are in this machine's memory."""
    if "gradients" not in setup.learner.capabilities or setup.machine.device != "cpu":
        return 0
    calls = trace(setup.untrained, setup.train)
    # A layer without weights, such as ReLU, often works in place.
    each = sum(call.output.nbytes for call in calls if any(True for _ in call.layer.parameters()))
    return each * min(setup.learner.batch_size, len(setup.train)) * setup.layout.width


def _memory_faults(data: int, work: int, workers: int) -> list[str]:
    total = psutil.virtual_memory().total
    if (fitting := total // (data + work or 1)) >= workers:
        return []
    remedy = (
        f"use --workers {fitting} or fewer"
        if fitting
        else "lower learner.batch_size or audit.runs, or give large inputs as a Dataset"
    )
    return [
        f"each worker needs at least {gigabytes(data + work)} of memory, and this machine has "
        f"{gigabytes(total)} for {workers} of them; {remedy}"
    ]


def _room_in_cache() -> int:
    """Stored runs count as room, since they may be this audit's own."""
    folder = place(RUNS)
    existing = next(each for each in (folder, *folder.parents) if each.exists())
    stored = sum(stamped[1] for path in folder.glob("*.safetensors") if (stamped := stamp(path)))
    return shutil.disk_usage(existing).free + stored

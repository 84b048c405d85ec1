"""What runs on a node. A Ray worker serves one audit, and keeps its setup from job to job."""

import pickle
import platform
from contextlib import ExitStack
from functools import cache
from pathlib import Path
from tempfile import gettempdir

import ray

from audit.common.errors import InputError
from audit.execution.ray.code_bundle import CodeBundle
from audit.jobs.context import Setup
from audit.jobs.environment import Machine
from audit.storage.cache import Arrays
from audit.storage.files import make_private_folder, temporary

NodeInputs = tuple["ray.ObjectRef[CodeBundle]", "ray.ObjectRef[Setup]"]
"""The bundle and the setup, which may be readable only once the bundle is unpacked."""


def compute(inputs: NodeInputs, work: bytes, stored: dict[str, Arrays]) -> Arrays:
    setup, _ = _settle(inputs)
    arrays: Arrays = pickle.loads(work)(setup, stored)
    return arrays


def check(found: Machine, expected: Machine, node: str) -> None:
    """Models of unlike machines could be told apart by that alone, and the method be blamed."""
    if differences := found.differences(expected):
        raise InputError(
            f"{node} has {', '.join(differences)}; all nodes need one kind of device, and this "
            "machine's software"
        )


@cache
def _settle(inputs: NodeInputs) -> tuple[Setup, ExitStack]:
    kept = ExitStack()
    folder = kept.enter_context(temporary(Path(gettempdir())))
    make_private_folder(folder)
    ray.get(inputs[0]).unpack(folder)
    setup = ray.get(inputs[1])
    check(Machine.here(setup.machine.device), setup.machine, f"the node {platform.node()}")
    return setup, kept

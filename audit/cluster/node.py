"""What runs on a node. A Ray worker serves one audit, and keeps its setup from job to job."""

import pickle
import platform
from contextlib import ExitStack
from functools import cache
from pathlib import Path
from tempfile import gettempdir

import ray

from audit.cluster.parcel import Parcel
from audit.errors import InputError
from audit.runs.cache import Arrays
from audit.runs.machine import Machine
from audit.runs.setup import Setup
from audit.runs.storage import make_private_folder, temporary

Shipment = tuple["ray.ObjectRef[Parcel]", "ray.ObjectRef[Setup]"]
"""The parcel and the setup, which may be readable only once the parcel is unpacked."""


def compute(shipment: Shipment, job: bytes, stored: dict[str, Arrays]) -> Arrays:
    setup, _ = _settle(shipment)
    arrays: Arrays = pickle.loads(job).compute(setup, stored)
    return arrays


def check(found: Machine, expected: Machine, node: str) -> None:
    """Models of unlike machines could be told apart by that alone, and the method be blamed."""
    if differences := found.differences(expected):
        raise InputError(
            f"{node} has {', '.join(differences)}; all nodes need one kind of device, and this "
            "machine's software"
        )


@cache
def _settle(shipment: Shipment) -> tuple[Setup, ExitStack]:
    kept = ExitStack()
    folder = kept.enter_context(temporary(Path(gettempdir())))
    make_private_folder(folder)
    ray.get(shipment[0]).unpack(folder)
    setup = ray.get(shipment[1])
    check(Machine.here(setup.machine.device), setup.machine, f"the node {platform.node()}")
    return setup, kept

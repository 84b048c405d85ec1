"""What every public function starts with: a plan from the user's settings, and workers for it."""

from collections.abc import Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager, nullcontext
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Any

from audit.audit_file import read_audit_file, validated
from audit.data.files import Location
from audit.digests import digest
from audit.entrants import name_of
from audit.errors import InputError
from audit.filing import attempts
from audit.filing.keyed import keyed
from audit.filing.private import OwnedCache
from audit.planning import Plan, make_plan
from audit.progress import bars
from audit.runs.machine import Machine
from audit.runs.runner import Runner, Store, running
from audit.settings import AuditFile

if TYPE_CHECKING:
    from audit.cluster.connection import Cluster

Source = Location | Mapping[str, Any] | AuditFile
"""An audit file, or its content, whose paths are then relative to the working folder."""


def open_cluster(address: str | None) -> AbstractContextManager["Cluster | None"]:
    if address is None:
        return nullcontext()
    if not find_spec("ray"):
        raise InputError('a cluster needs Ray; install it with: pip install ".[ray]"')
    from audit.cluster.connection import connected

    return connected(address)


def open_plan(source: Source, method: object = None, cluster: "Cluster | None" = None) -> Plan:
    """With `method`, the plan holds only that one and the control."""
    if isinstance(source, Mapping):
        source = validated(AuditFile, source)
    if isinstance(source, AuditFile):
        settings, base = source, Path.cwd()
    else:
        settings, base = read_audit_file(Path(source)), Path(source).parent
    if method is not None:
        own = {name: each for name, each in settings.methods.items() if name == name_of(method)}
        audit = settings.audit.model_copy(update={"methods": [method]})
        settings = settings.model_copy(update={"audit": audit, "methods": own})
    return make_plan(settings, base, cluster.machine if cluster else Machine.here)


def log_attempt(plan: Plan) -> attempts.Begun:
    """A class is the same request whichever of its rows the seed holds out."""
    division = plan.setup.division
    rows = sorted(division.train[division.forgotten].tolist())
    request = sorted(map(int, division.classes)) if division.kind == "classes" else rows
    hashes = keyed(plan.setup.data_sha256), keyed(digest(division.kind, request))
    return attempts.begin(*hashes, plan.sha256, plan.criteria)


@contextmanager
def open_runner(
    plan: Plan, workers: int | None, progress: bool, cluster: "Cluster | None" = None
) -> Iterator[Runner]:
    if workers is not None and workers < 1:
        raise InputError(f"workers = {workers}; use 1 or more")
    store = Store(plan.setup, OwnedCache(keyed(plan.setup.data_sha256)))
    crew = cluster.crew(store, plan.code) if cluster else None
    with (
        bars(progress) as shown,
        running(store, 1 if plan.reloads_a_file else workers, shown, crew) as runner,
    ):
        yield runner

"""What every public function starts with: a plan from the user's settings, and workers for it."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING

from audit.common.errors import InputError
from audit.common.files import Location
from audit.common.hashing import digest
from audit.config.audit_file import Source, open_settings
from audit.config.settings import AuditFile
from audit.execution.progress import bars
from audit.execution.scheduler import Runner, Store, running
from audit.jobs.environment import Machine
from audit.planning.ledger_state import Work
from audit.planning.methods import name_of
from audit.planning.plan import Plan, make_plan
from audit.storage import attempt_log
from audit.storage.keyed_hash import keyed
from audit.storage.private_cache import OwnedCache
from audit.tuning.tuned_file import TunedFile
from reports.file_names import TUNED

if TYPE_CHECKING:
    from audit.execution.ray.connection import Cluster


def open_cluster(address: str | None) -> AbstractContextManager["Cluster | None"]:
    if address is None:
        return nullcontext()
    if not find_spec("ray"):
        raise InputError('a cluster needs Ray; install it with: pip install ".[ray]"')
    from audit.execution.ray.connection import connected

    return connected(address)


def open_plan(
    source: Source,
    method: object = None,
    cluster: "Cluster | None" = None,
    work: Work | None = None,
    tuned: Location | None = None,
) -> Plan:
    """With `method`, the plan holds only that one and the control, at any `tuned` settings."""
    settings, base = open_settings(source)
    survey = cluster.machine if cluster else Machine.here
    if method is None:
        return make_plan(settings, base, survey, work)
    name = name_of(method)
    settings = _narrowed(settings, method)
    chosen = TunedFile.read(Path(tuned), name) if tuned else None
    plan = make_plan(
        chosen.laid_over(settings) if chosen else settings, base, survey, work or Work("certify")
    )
    if plan.searches:
        raise InputError(
            f"audit.tune leaves the settings of {name} to run; give the {TUNED} that it wrote as "
            "--tuned, or remove audit.tune"
        )
    return chosen.checked(plan) if chosen else plan


def _narrowed(settings: AuditFile, method: object) -> AuditFile:
    tables = {
        section: {n: each for n, each in getattr(settings, section).items() if n == name_of(method)}
        for section in ("methods", "search")
    }
    audit = settings.audit.model_copy(update={"methods": [method]})
    return settings.model_copy(update={"audit": audit, **tables})


def log_attempt(plan: Plan) -> attempt_log.Begun:
    """A class is the same request whichever of its rows the seed holds out."""
    split = plan.setup.split
    rows = sorted(split.train[split.forgotten].tolist())
    request = sorted(map(int, split.classes)) if split.kind == "classes" else rows
    hashes = keyed(plan.setup.data_sha256), keyed(digest(split.kind, request))
    return attempt_log.begin(*hashes, plan.sha256, plan.criteria)


@contextmanager
def open_runner(
    plan: Plan, workers: int | None, progress: bool, cluster: "Cluster | None" = None
) -> Iterator[Runner]:
    if workers is not None and workers < 1:
        raise InputError(f"workers = {workers}; use 1 or more")
    store = Store(plan.setup, OwnedCache(keyed(plan.setup.data_sha256)))
    backend = cluster.backend(store, plan.code) if cluster else None
    with (
        bars(progress) as shown,
        running(store, 1 if plan.reloads_a_file else workers, shown, backend) as runner,
    ):
        yield runner

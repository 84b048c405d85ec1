"""Whether the user's code learns from more than it is given, where no replay has settled that.

The models of the tests are trained unconfined. A file of old rows that the code reads if it is
there, or a cache that it keeps, is then in every reference, and the tests cannot see it.
"""

import pickle
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from audit.common.errors import InputError
from audit.planning.plan import Plan
from audit.planning.starting_weights.file_watch import watching_files
from audit.replay.confinement import is_available
from audit.replay.content import Content
from audit.replay.job import Job
from audit.replay.model_content import content_of
from audit.replay.reach import learners_code
from audit.replay.rows import given_rows, rule_for
from audit.replay.trainer import Blocked, Trainer
from reports.findings import Call


def reaches_outside(plan: Plan, path: Path) -> bool:
    """By one seeded training in confinement, and one among the user's files."""
    if not learners_code(plan):
        return False
    trainer, setup = Trainer(plan, path), plan.setup
    sandbox = trainer.reach.sandbox
    if not (sandbox and sandbox.confines and is_available()):
        return False
    if trainer.reach.gives_data:
        return True
    chosen = {"seed": setup.seed, "rows": rule_for(plan, True), "device": setup.device}
    call = Call.model_validate(chosen | {"threads": None})
    rows = given_rows(plan, call.rows)

    def confined() -> Content:
        return content_of(trainer.train(rows, call), path, setup)

    try:
        inside = confined()
    except Blocked:
        return True
    except InputError:
        inside = None  # Confinement is the cause, if the code works without it.
    job = Job.of(plan, rows, call, sandbox.code, Path(path.name))
    result = sandbox.run_in_place(_Watched(job))
    if result.error is not None:
        raise InputError(result.error)
    made, opened = pickle.loads(result.content)
    if inside is None:
        return True
    if not content_of(made, path, setup).differences(inside):
        return False
    if not confined().differences(inside):
        return True
    # No seed holds this code, so only the files that it opened can tell.
    folders = Path.cwd().resolve(), sandbox.base.resolve()
    others = opened - {each.resolve() for each in sandbox.declared}
    return any(each.is_relative_to(folder) for each in others for folder in folders)


@dataclass(frozen=True)
class _Watched:
    """Gives the model's file and the files that were read. What it wrote is put back."""

    job: Job

    def __call__(self, _: Mapping[Path, Path]) -> bytes:
        with watching_files() as watch, watch.call():
            made = self.job()
        return pickle.dumps((made, watch.opened))

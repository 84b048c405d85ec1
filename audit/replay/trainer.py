"""The trainings of a replay: ours in this process, and any other code in a sandbox."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import torch
from loky import cpu_count
from threadpoolctl import threadpool_limits

from audit.common.errors import InputError
from audit.planning.plan import Plan
from audit.replay.job import Job
from audit.replay.reach import Reach
from audit.replay.rows import Given
from reports.findings import Call, Confinement

_LINE = re.compile(r'File "[^"]*\.part.inside.files.(?:[^"]*[/\\])?([^"]*)", line (\d+)')
_COPY = re.compile(r'[^\s"\']*\.part.inside.files')


class Blocked(Exception):
    """The code reached for something that a replay is not given."""

    def __init__(self, place: str | None) -> None:
        super().__init__(place)
        self.place = place


class Trainer:
    def __init__(self, plan: Plan, path: Path) -> None:
        self._plan, self._name = plan, Path(path.name)
        self.reach, self.trainings, self._was_confined = Reach.of(plan, path), 0, True

    @property
    def confinement(self) -> Confinement:
        if not self.reach.runs_users_code:
            return "built_in"
        if self.reach.gives_data:
            return "with_data"
        if self._was_confined and not self.reach.is_vouched_for:
            return "confined"
        return "declared" if self._plan.settings.learner.self_contained else "none"

    def train(self, rows: Given, call: Call) -> bytes:
        """The model's file. Raises `Blocked`, or `InputError` for any other fault of the code."""
        sandbox, self.trainings = self.reach.sandbox, self.trainings + 1
        job = Job.of(self._plan, rows, call, sandbox.code if sandbox else (), self._name)
        if sandbox is None:
            with limited_to(call.threads), refusals_as_bad_input():
                return job()
        result = sandbox.run(job, call.threads)
        self._was_confined &= result.is_confined
        if result.error is None:
            return result.content
        if result.is_out_of_reach and self.reach.runs_users_code:
            lines = _LINE.findall(result.error)
            raise Blocked("{}, line {}".format(*lines[-1]) if lines else None)
        raise InputError(
            f"{_COPY.sub('', result.error)}\nThat was in the replay, which has the code and its "
            "declared files, and no other file and no network"
        )


def threads_here() -> int:
    given = os.environ.get("OMP_NUM_THREADS", "")
    return int(given) if given.isdecimal() else int(cpu_count())


@contextmanager
def limited_to(threads: int | None) -> Iterator[None]:
    before = torch.get_num_threads()
    torch.set_num_threads(threads or before)
    try:
        with threadpool_limits(threads):
            yield
    finally:
        torch.set_num_threads(before)


@contextmanager
def refusals_as_bad_input() -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except ValueError as error:  # A method's refusal of this model, or the user's own code.
        raise InputError(str(error)) from error

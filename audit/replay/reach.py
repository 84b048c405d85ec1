"""What the user's code may reach in a replay, and why it can reach no more."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property, partial
from importlib.util import find_spec
from os import PathLike
from pathlib import Path
from typing import Any

from audit.common.errors import InputError
from audit.common.files import sha256_of
from audit.planning.plan import Plan
from audit.planning.source_files import is_settings, source_code
from audit.planning.starting_weights.declared_files import DeclaredFiles
from audit.planning.starting_weights.file_watch import is_model_file
from audit.replay.installed import installed
from audit.replay.sandbox import Sandbox
from audit.storage.files import place
from audit.storage.keyed_hash import key_path
from audit.user_code.libraries import is_own
from audit.user_code.loading import UserCode

_TABLES = ".csv", ".tsv", ".parquet", ".xlsx", ".jsonl"
_SLOW_TO_IMPORT = "catboost", "lightgbm", "sklearn", "torch", "xgboost"


@dataclass(frozen=True)
class Reach:
    sandbox: Sandbox | None
    """None where all the code is ours."""
    runs_users_code: bool
    files: dict[str, str]
    """The SHA-256 of each file of `audit.depends` that may be read."""
    is_vouched_for: bool = False
    """Whether only the operator's word says that those hold nobody."""
    source: UserCode | None = None
    """The function that gives the data, where the learner's code has its file."""

    @classmethod
    def of(cls, plan: Plan, model: Path) -> "Reach":
        settings, base = plan.settings, plan.code.base
        code, has_object = learners_code(plan), _has_object(plan)
        is_network = "storable" in plan.setup.learner.capabilities
        if is_network and not (code or has_object):
            return cls(None, False, {})
        private = (model, place(""), key_path(), *_data_files(plan))
        starts = list(DeclaredFiles.of(settings.learner.starts_from, base).paths.values())
        _refuse_private(starts, private)
        files = {
            name.as_posix(): base / name
            for name in settings.audit.depends
            if (is_settings(base / name) or settings.learner.self_contained)
            and not (_is_among(base / name, private) or is_model_file(base / name))
        }
        libraries = _libraries(code, is_network, model)
        declared = (*starts, *files.values())
        sandbox = Sandbox(code, declared, private, base, not has_object, libraries)
        hashes = {name: sha256_of(path) for name, path in files.items()}
        is_vouched_for = not all(map(is_settings, files.values()))
        source = source_code(settings.data, base)
        if source and not any(source.path in each.snapshot.modules for each in code):
            source = None
        return cls(sandbox, runs_users_code(plan), hashes, is_vouched_for, source)

    @cached_property
    def gives_data(self) -> bool:
        """Whether that function works in confinement too, as when its rows are in its module."""
        if not (self.source and self.sandbox and self.sandbox.confines):
            return False
        sandbox = replace(self.sandbox, code=(*self.sandbox.code, self.source))
        result = sandbox.run(partial(_first_row, self.source))
        return result.is_confined and bool(result.content)


def _first_row(source: UserCode, copies: Mapping[Path, Path]) -> bytes:
    """Not empty if there is one. A path is none, and a `Dataset` may read only when asked."""
    assert source.path
    data = source.load(copies[source.path])
    data = data() if callable(data) else data
    part: Any = data[0] if isinstance(data, tuple) else data
    if isinstance(part, str | PathLike):
        return b""
    _ = getattr(part, "iloc", part)[0]
    return b"found"


def runs_users_code(plan: Plan) -> bool:
    return bool(learners_code(plan)) or _has_object(plan)


def learners_code(plan: Plan) -> tuple[UserCode, ...]:
    """The functions in files that the learner names."""
    named = {Path(value).name for _, value in plan.settings.learner if isinstance(value, str)}
    functions = {name.rpartition(":")[2] for name in named if ":" in name}
    return tuple(c for c in plan.setup.code if c.path and c.name.rpartition(":")[2] in functions)


def _has_object(plan: Plan) -> bool:
    """An object in memory may hold anything, the whole table too, as streamed inputs do.

    A random `Dataset` is itself code that runs in training, and may blend in any example.
    """
    learner, streamed = plan.settings.learner, plan.setup.data.streamed
    if streamed and (streamed.is_random or learners_code(plan)):
        return True
    try:
        json.dumps(learner.parameters)
    except (TypeError, ValueError):
        return True
    return any(callable(value) or hasattr(value, "fit") for _, value in learner)


def _data_files(plan: Plan) -> list[Path]:
    given = (value for part in (plan.settings.data, plan.settings.forget) for _, value in part)
    paths = (Path(each).expanduser() for each in given if isinstance(each, str | PathLike))
    named = [plan.code.base / path for path in paths if (plan.code.base / path).exists()]
    # Reading a table also opens the system's files, such as its time zones.
    public = set(installed([*named, plan.code.base]))
    return named + [p for p in plan.setup.data.files if public.isdisjoint((p, *p.parents))]


def _is_among(path: Path, private: tuple[Path, ...]) -> bool:
    """Or a copy of one."""
    alike = (p for p in private if p.is_file() and p.stat().st_size == path.stat().st_size)
    return any(sha256_of(each) == sha256_of(path) for each in alike) or any(
        path.resolve().is_relative_to(each.resolve()) for each in private
    )


def _refuse_private(starts: list[Path], private: tuple[Path, ...]) -> None:
    if found := [
        path for path in starts if path.suffix.lower() in _TABLES or _is_among(path, private)
    ]:
        raise InputError(
            f"learner.starts_from: {found[0]} is a table, the data or the judged file; name only "
            "weights that never saw the requested people"
        )


def _libraries(code: tuple[UserCode, ...], is_network: bool, model: Path) -> tuple[str, ...]:
    names = {name for each in code for name in each.snapshot.names}
    specs = (find_spec(name) for name in _SLOW_TO_IMPORT if name in names)
    found = [s.name for s in specs if s and s.origin and not is_own(Path(s.origin))]
    usual = ["torch._dynamo"] if is_network else ["skops.io"] * (model.suffix == ".skops")
    return (*usual, *found)

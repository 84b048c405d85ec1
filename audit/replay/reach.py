"""What the user's code may reach in a replay, and why it can reach no more."""

import json
from dataclasses import dataclass
from importlib.util import find_spec
from os import PathLike
from pathlib import Path

from audit.common.errors import InputError
from audit.common.files import sha256_of
from audit.planning.plan import Plan
from audit.planning.starting_weights.declared_files import DeclaredFiles
from audit.planning.starting_weights.file_watch import is_model_file
from audit.replay.sandbox import Sandbox
from audit.storage.files import place
from audit.storage.keyed_hash import key_path
from audit.user_code.libraries import is_own
from audit.user_code.loading import UserCode

_SETTINGS = ".py", ".toml", ".yaml", ".yml", ".ini", ".cfg", ".json"
_LARGEST_SETTINGS = 2**14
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
            if (_is_settings(base / name) or settings.learner.self_contained)
            and not (_is_among(base / name, private) or is_model_file(base / name))
        }
        libraries = _libraries(code, is_network, model)
        declared = (*starts, *files.values())
        sandbox = Sandbox(code, declared, private, base, not has_object, libraries)
        hashes = {name: sha256_of(path) for name, path in files.items()}
        is_vouched_for = not all(map(_is_settings, files.values()))
        return cls(sandbox, runs_users_code(plan), hashes, is_vouched_for)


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
    return [plan.code.base / path for path in paths if (plan.code.base / path).exists()]


def _is_settings(path: Path) -> bool:
    """`audit.depends` says that a file is read, and nothing of whose rows it holds."""
    is_small = path.suffix == ".py" or path.stat().st_size <= _LARGEST_SETTINGS
    return path.suffix.lower() in _SETTINGS and is_small and not _holds_records(path)


def _holds_records(path: Path) -> bool:
    return path.suffix.lower() == ".json" and not path.read_bytes().lstrip().startswith(b"{")


def _is_among(path: Path, private: tuple[Path, ...]) -> bool:
    """Or a copy of one."""
    alike = (p for p in private if p.is_file() and p.stat().st_size == path.stat().st_size)
    return any(sha256_of(each) == sha256_of(path) for each in alike) or any(
        path.resolve().is_relative_to(each.resolve()) for each in private
    )


def _refuse_private(starts: list[Path], private: tuple[Path, ...]) -> None:
    if found := [path for path in starts if _is_among(path, private)]:
        raise InputError(
            f"learner.starts_from: {found[0]} is the data, or the file to be judged; name only "
            "weights that never saw the requested people"
        )


def _libraries(code: tuple[UserCode, ...], is_network: bool, model: Path) -> tuple[str, ...]:
    names = {name for each in code for name in each.snapshot.names}
    specs = (find_spec(name) for name in _SLOW_TO_IMPORT if name in names)
    installed = [s.name for s in specs if s and s.origin and not is_own(Path(s.origin))]
    usual = ["torch._dynamo"] if is_network else ["skops.io"] * (model.suffix == ".skops")
    return (*usual, *installed)

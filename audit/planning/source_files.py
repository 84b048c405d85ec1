"""The files that `data.source = "file.py:load"` reads. They are the data, whatever else is said."""

import re
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from audit.config.settings import DataSettings
from audit.data.dataset import Dataset
from audit.planning.starting_weights.file_watch import FileWatch
from audit.user_code.loading import CodeFinder, UserCode

_SETTINGS = ".py", ".toml", ".yaml", ".yml", ".ini", ".cfg", ".json"
_LARGEST_SETTINGS = 2**14


def source_code(settings: DataSettings, base: Path) -> UserCode | None:
    source = settings.source
    return CodeFinder(base)(source) if isinstance(source, str) and ".py:" in source else None


def with_files(read: Callable[[], Dataset], settings: DataSettings, base: Path) -> Dataset:
    """Settings, and weights that are loaded on import, may be the learner's, and are no data."""
    on_import, on_call = FileWatch(None), FileWatch(None)
    with on_import.call():
        code = source_code(settings, base)
    if code is None:
        return read()
    with on_call.call():
        data = read()
    opened = (on_import.opened - on_import.read) | on_call.opened | set(on_call.reloaded)
    files = (each for each in opened if each.is_file())
    return replace(data, files=tuple(p for p in files if not is_settings(p) or _has_rows(p, data)))


def is_settings(path: Path) -> bool:
    """`audit.depends` says that a file is read, and nothing of whose rows it holds."""
    is_small = path.suffix == ".py" or path.stat().st_size <= _LARGEST_SETTINGS
    return path.suffix.lower() in _SETTINGS and is_small and not _holds_records(path)


def _holds_records(path: Path) -> bool:
    return path.suffix.lower() == ".json" and not path.read_bytes().lstrip().startswith(b"{")


def _has_rows(path: Path, data: Dataset) -> bool:
    """Whether it has a value for each row, or names anyone. A number may be any setting."""
    text = path.read_text(errors="replace")
    names = {name for name in data.ids.names if not name.isdecimal()} if data.ids else set()
    values = max(text.count(","), text.count("\n")) + 1
    return values >= len(data.inputs) or not names.isdisjoint(re.findall(r"[\w.@+-]+", text))

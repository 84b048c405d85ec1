"""Choosing the reader for `data.source`."""

from dataclasses import replace
from os import PathLike
from pathlib import Path

import numpy as np
import pandas as pd

from audit.common.errors import Faults, InputError, listed
from audit.config.settings import DataSettings
from audit.data.categorical import Categorical
from audit.data.dataset import Dataset
from audit.data.ids import canonical_id
from audit.data.readers.arrays import Arrays, from_arrays, joined
from audit.data.readers.binary import read_arrays
from audit.data.readers.examples import from_dataset, from_folder
from audit.data.readers.published import PUBLISHED
from audit.data.readers.tables import Form, read_table
from audit.storage.cache import cache_folder
from audit.user_code.loading import CodeFinder
from unlearners.tasks import TASKS

_TABLES = (".csv", ".tsv", ".txt", ".data", ".parquet", ".xlsx", ".jsonl")
_FOR_TABLES = ("group", "split", "ignore", "categorical", "columns", "decimal", "sheet")


def read_source(
    settings: DataSettings, base: Path, as_table: bool = False, as_written: bool = False
) -> Dataset:
    """Paths are relative to `base`. With `as_table`, features are left for an estimator to read.

    With `as_written` too, no column is checked or made numbers that pandas would leave as text.
    """
    form: Form = "written" if as_written else "tidied" if as_table else "features"
    data = replace(_read(settings, base, form), task=TASKS[settings.task])
    if settings.id_pattern:
        data = replace(data, ids=_people_inside(data.ids, settings))
    if data.ids and settings.similar_ids == "same_person":
        data = replace(data, ids=_merged(data.ids))
    return data.as_table() if as_table else data


def _read(settings: DataSettings, base: Path, form: Form) -> Dataset:
    source = settings.source
    test = settings.test and base / settings.test.expanduser()
    if isinstance(source, str) and ".py:" in source:
        code = CodeFinder(base)(source)
        source = code() if callable(code.load()) else code.load()
    if isinstance(source, str | PathLike):
        name = str(source).lower().replace("-", "_").replace("cifar_", "cifar")
        if name in PUBLISHED:
            _refuse(settings, name, *_FOR_TABLES, "label", "id", "client", "test", "image_size")
            folder = base / (settings.folder or cache_folder() / "data").expanduser()
            return from_arrays(name, PUBLISHED[name](folder), settings)
        source = base / Path(source).expanduser()
    name = source.name if isinstance(source, Path) else type(source).__name__
    if isinstance(source, pd.DataFrame) or Path(name).suffix.lower() in _TABLES:
        _refuse(settings, name, "folder", "image_size")
        return read_table(source, settings, test, form)
    _refuse(settings, name, *_FOR_TABLES, "folder")
    arrays = _arrays(source, settings)
    return from_arrays(name, joined(arrays, _arrays(test, settings)) if test else arrays, settings)


def _arrays(source: object, settings: DataSettings) -> Arrays:
    if isinstance(source, tuple) and len(source) == 2:
        return joined(*(_arrays(part, settings) for part in source))
    if isinstance(source, Path) and source.is_dir():
        return from_folder(source, settings.image_size)
    _refuse(settings, "anything but a folder of images", "image_size")
    if isinstance(source, Path) and source.suffix.lower() == ".npz":
        return read_arrays(source)
    if hasattr(source, "__getitem__") and hasattr(source, "__len__"):
        with CodeFinder(Path())(source).blamed():
            return from_dataset(type(source).__name__, source)
    raise InputError(
        f"data.source = {str(source)!r:.200} cannot be read; give a file that ends in "
        f"{', '.join(_TABLES)} or .npz, a folder of images, or one of {', '.join(PUBLISHED)}"
    )


def _refuse(settings: DataSettings, what: str, *keys: str) -> None:
    given = (key for key in keys if getattr(settings, key))
    Faults(f"data.{key} does not apply to {what}; remove it" for key in given).raise_any()


def _merged(ids: Categorical) -> Categorical:
    """One person for each canonical form, under the first of its spellings."""
    spellings = pd.Series(ids.names)
    first = spellings.groupby(spellings.map(canonical_id)).transform("first")
    return Categorical.exact(first.to_numpy()[ids.codes])


def _people_inside(ids: Categorical | None, settings: DataSettings) -> Categorical:
    """The pattern's last group that matched, or else its whole match, names the person."""
    if ids is None or settings.id_pattern is None:
        raise InputError("data.id_pattern needs data.id, the column to look in")
    found = [settings.id_pattern.search(name) for name in ids.names]
    if missed := [name for name, match in zip(ids.names, found, strict=True) if not match]:
        raise InputError(f"data.id_pattern finds no person in {listed(missed)}; correct it")
    return Categorical.exact(
        np.array([match[match.lastindex or 0] for match in found if match])[ids.codes]
    )

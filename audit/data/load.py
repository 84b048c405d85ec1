"""Choosing the reader for `data.source`."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from audit.common.errors import Faults, InputError, listed
from audit.config.settings import DataSettings
from audit.data.categorical import Categorical
from audit.data.dataset import Dataset
from audit.data.ids import canonical_id
from audit.data.readers.arrays import Arrays, from_arrays
from audit.data.readers.binary import read_arrays
from audit.data.readers.examples import ExampleSet, from_parts
from audit.data.readers.image_folders import from_folder
from audit.data.readers.images import read_image_folders, with_images_apart
from audit.data.readers.published import PUBLISHED
from audit.data.readers.tables import Form, read_table
from audit.storage.cache import cache_folder
from audit.user_code.loading import CodeFinder, UserCode
from unlearners.tasks import TASKS

_TABLES = (".csv", ".tsv", ".txt", ".data", ".parquet", ".xlsx", ".jsonl")
_FOR_TABLES = ("text", "group", "split", "ignore", "categorical", "columns", "decimal", "sheet")


def read_source(
    settings: DataSettings,
    base: Path,
    as_table: bool = False,
    as_written: bool = False,
    as_examples: bool = False,
) -> Dataset:
    """Paths are relative to `base`. With `as_table`, features are left for an estimator to read.

    With `as_written` too, no column is checked or made numbers that pandas would leave as text.
    With `as_examples`, texts or images are left for a pretrained network to read.
    """
    if settings.text and not as_examples:
        raise InputError("data.text needs a model that reads text; name one in learner.pretrained")
    if as_table or as_examples:
        _refuse(settings, "any learner but your own network", "inputs")
    form: Form = "written" if as_written else "tidied" if as_table else "features"
    data = _read(settings, base, "examples" if as_examples else form)
    data = replace(data, task=TASKS[settings.task])
    if as_examples and not data.examples:
        data = with_images_apart(data)
    if settings.id_pattern:
        data = replace(data, ids=_people_inside(data.ids, settings))
    if data.ids and settings.similar_ids == "same_person":
        data = replace(data, ids=_merged(data.ids))
    return data.as_table() if as_table else data


def _read(settings: DataSettings, base: Path, form: Form) -> Dataset:
    source, code = settings.source, None
    test = settings.test and base / settings.test.expanduser()
    if isinstance(source, str) and ".py:" in source:
        code = CodeFinder(base)(source)
        source = _made(code)
    if isinstance(source, str | PathLike):
        name = str(source).lower().replace("-", "_").replace("cifar_", "cifar")
        if name in PUBLISHED:
            _refuse(settings, name, *_FOR_TABLES, "label", "id", "client", "test", "image_size")
            _refuse(settings, name, "inputs")
            folder = base / (settings.folder or cache_folder() / "data").expanduser()
            return from_arrays(name, PUBLISHED[name](folder), settings)
        source = base / Path(source).expanduser()
    name = source.name if isinstance(source, Path) else type(source).__name__
    if isinstance(source, pd.DataFrame) or Path(name).suffix.lower() in _TABLES:
        _refuse(settings, name, "folder", "image_size")
        return read_table(source, settings, test, form)
    _refuse(settings, name, *_FOR_TABLES, "folder")
    if form == "examples":
        _refuse(settings, "a pretrained network, which resizes images itself", "image_size")
        if isinstance(source, Path) and source.is_dir():
            return read_image_folders(source, test, settings)
    pair = dict(enumerate(source)) if isinstance(source, tuple) and len(source) == 2 else {}
    parts = [
        _part(each, settings, code and partial(_made, code, place))
        for place, each in pair.items() or [(None, source)]
    ]
    parts += [_part(test, settings)] if test else []
    return from_parts(name, parts, settings, resident=form != "features")


def _made(code: UserCode, place: int | None = None) -> Any:
    source = code() if callable(code.load()) else code.load()
    return source if place is None else source[place]


def _part(
    source: object, settings: DataSettings, remake: Callable[[], object] | None = None
) -> ExampleSet | Arrays:
    if isinstance(source, Path) and source.is_dir():
        return from_folder(source, settings.image_size)
    _refuse(settings, "anything but a folder of images", "image_size")
    if isinstance(source, Path) and source.suffix.lower() == ".npz":
        return read_arrays(source)
    if hasattr(source, "__getitem__") and hasattr(source, "__len__"):
        return ExampleSet.of(source, remake)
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

"""The native files of XGBoost, LightGBM and CatBoost. Loading one executes nothing."""

import json
import re
from collections.abc import Iterator
from hashlib import sha256
from importlib import import_module
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from audit.common.errors import InputError
from unlearners.learners.boosters import Booster, booster_of

ENDINGS = {".json": "xgboost", ".ubj": "xgboost", ".txt": "lightgbm", ".cbm": "catboost"}

_OF_THE_MACHINE = re.compile(
    r"version(/\d+)?$|^tree_sizes$"
    r"|^parameters/(num_threads|verbosity|force_(col|row)_wise|data|valid|output_\w+)$"
    r"|/(model_guid|train_finish_time|catboost_version_info|output_options|system_options)(/|$)"
    r"|/(thread_count|train_dir|verbose|logging_level|allow_writing_files)$"
)


def imported(library: str) -> Any:
    try:
        return import_module(library)
    except ImportError as error:
        raise InputError(f"{library} is not installed; run: pip install '.[{library}]'") from error


def is_native(path: Path) -> bool:
    return path.suffix.lower() in ENDINGS


def write_booster(model: object, path: Path) -> bytes:
    """What the library's own `save_model` writes under that name."""
    booster, ending = booster_of(model), path.suffix.lower()
    if booster is None or booster.library != ENDINGS[ending]:
        raise wrong_ending(model, path)
    return _saved(model if hasattr(model, "save_model") else booster.native, ending)


def wrong_ending(model: object, path: Path) -> InputError:
    booster = booster_of(model)
    fitting = [ending for ending, each in ENDINGS.items() if booster and each == booster.library]
    return InputError(
        f"{path}: the model is a {type(model).__name__}; name its file with the ending "
        f"{' or '.join(fitting or ['.skops'])}"
    )


def read_booster(content: bytes, path: Path) -> Any:
    name = ENDINGS[path.suffix.lower()]
    library = imported(name)
    try:
        if not content:
            raise ValueError("it is empty")
        if name == "xgboost":
            return library.Booster(model_file=bytearray(content))
        if name == "catboost":
            return library.CatBoost().load_model(blob=content)
        text = content.decode().replace("\r\n", "\n")
        if "\nend of trees" not in text:
            raise ValueError("its trees have no end")
        # LightGBM looks for this line only at the end.
        text = "".join(re.split(r"(\npandas_categorical:.*\n)", text, maxsplit=1)[:2])
        # Given the sizes, LightGBM reads trees in threads, where damage ends the process.
        return library.Booster(model_str=re.sub(r"(?m)^tree_sizes=.*\n", "", text, count=1))
    except Exception as error:  # A parser meets a damaged file with errors of every type.
        raise InputError(
            f"{path} is damaged, or is no model file of {name}; save the model with its "
            "save_model, as .json or .ubj for XGBoost, .txt for LightGBM or .cbm for CatBoost"
        ) from error


def canonical_content(model: object) -> dict[str, object]:
    """All that a booster's file holds, by field, less what differs between equal trainings.

    A model has the same content as its file has once it is loaded, in any of its formats. What a
    loader passes over is not here, but in `leftovers`.
    """
    booster = booster_of(model)
    assert booster
    fields = _fields(booster)
    # It says only whether the estimator or its booster was saved.
    if (wrapper := "learner/attributes/scikit_learn") in fields and _is_usual(fields[wrapper]):
        del fields[wrapper]
    return {name: value for name, value in fields.items() if not _OF_THE_MACHINE.search(name)}


def leftovers(content: bytes, path: Path, model: object) -> list[Any]:
    """What the file holds, and no answer of the model depends on."""
    booster, ending = booster_of(model), path.suffix.lower()
    assert booster
    return [*_unread(content, _saved(booster.native, ending), ending), *_notes(booster)]


def _notes(booster: Booster) -> list[tuple[str, str]]:
    """Any text can be attached to a model, under a name of one's own."""
    if booster.library == "lightgbm":
        return []
    is_xgboost = booster.library == "xgboost"
    notes = dict(booster.native.attributes() if is_xgboost else booster.native.get_metadata())
    return [
        (name, text)
        for name, text in notes.items()
        if name not in _OWN_NOTES and not _is_usual(text)
    ]


def _unread(content: bytes, again: bytes, ending: str) -> list[Any]:
    if ending == ".json":
        fields = dict(_flat(json.loads(again)))
        try:
            own = json.loads(content, object_pairs_hook=_all_pairs)
        except (ValueError, RecursionError):  # It goes on after the model, or is not text.
            return [content]
        return [[name, value] for name, value in _flat(own) if name not in fields]
    if ending == ".txt":
        known = set(again.splitlines())
        return [
            line.decode(errors="replace")
            for line in content.splitlines()
            if line not in known and not _SETTING.fullmatch(line)
        ]
    return [content] if len(content) > len(again) + _PADDING[ending] else []


_SETTING = re.compile(rb"\[\w+: [\w.,+-]{0,24}\]|tree_sizes=[\d ]*|\s*")
_OWN_NOTES = (
    *("best_iteration", "best_score", "params", "class_params", "training", "output_options"),
    *("model_guid", "train_finish_time", "catboost_version_info", "binclass_probability_threshold"),
)
_PADDING = {".ubj": 0, ".cbm": 32}


def _all_pairs(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """A key that stands twice would hide its first value."""
    found: dict[str, Any] = {}
    for key, value in pairs:
        found[f"{key} (again {len(found)})" if key in found else key] = value
    return found


def _is_usual(wrapper: object) -> bool:
    return re.fullmatch(r'\{"_estimator_type": "\w+"\}', str(wrapper)) is not None


def _saved(model: Any, ending: str, **options: str) -> bytes:
    with TemporaryDirectory() as folder:
        model.save_model(str(path := Path(folder) / f"model{ending}"), **options)
        return path.read_bytes()


def _fields(booster: Booster) -> dict[str, object]:
    if booster.library == "xgboost":
        return dict(_flat(json.loads(booster.native.save_raw("json"))))
    if booster.library == "lightgbm":
        loaded = read_booster(_saved(booster.native, ".txt"), Path("model.txt"))
        return dict(_lines(loaded.model_to_string()))
    loaded = read_booster(_saved(booster.native, ".cbm"), Path("model.cbm"))
    metadata = dict(loaded.get_metadata())
    for name in metadata:
        del loaded.get_metadata()[name]
    described = {name: _parsed(text) for name, text in metadata.items()}
    # Its export to JSON leaves out text features, so the rest is compared as it is stored.
    trees = sha256(_saved(loaded, ".cbm")).hexdigest()
    return {"trees": trees, **dict(_flat({"model_info": described}))}


def _parsed(text: str) -> object:
    try:
        return json.loads(text)
    except ValueError:
        return text


def _flat(value: object, name: str = "") -> Iterator[tuple[str, object]]:
    if isinstance(value, dict) and value:
        for key, each in value.items():
            yield from _flat(each, f"{name}/{key}".removeprefix("/"))
    elif isinstance(value, list) and value and isinstance(value[0], dict):
        for place, each in enumerate(value):
            yield from _flat(each, f"{name}/{place}")
    else:
        yield name, value


def _lines(text: str) -> Iterator[tuple[str, object]]:
    """Of LightGBM's format, which has a section for each tree."""
    section = ""
    for line in filter(None, text.splitlines()):
        if line.startswith("Tree=") or line in ("feature_importances:", "parameters:"):
            section = f"{line.removesuffix(':')}/"
        elif line.startswith("end of "):
            section = ""
        else:
            name, *value = re.split("=|:", line.removeprefix("[").removesuffix("]"), maxsplit=1)
            yield section + name, "".join(value)

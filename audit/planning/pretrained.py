"""The learner of `learner.pretrained`: its base is fetched, and tried on the data."""

from collections.abc import Iterator
from contextlib import contextmanager
from copy import deepcopy
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np

from audit.common.errors import Faults, InputError, listed
from audit.config.settings import LearnerSettings
from audit.data.dataset import Dataset
from audit.data.examples import Examples
from audit.user_code.loading import CodeFinder
from unlearners.learners.base import Recipe, Unusable
from unlearners.learners.pretrained import lora
from unlearners.learners.pretrained.base import Base, quietly
from unlearners.learners.pretrained.examples import Images, Texts
from unlearners.learners.pretrained.front import Front
from unlearners.learners.pretrained.learner import Lora, PretrainedLearner

_RECIPE_KEYS = set(Recipe.model_fields) - {"augment"}
KEYS = "pretrained", "trainable", "revision", "truncate", "lora", "starts_from", *_RECIPE_KEYS

_DEFAULTS = {
    "head": {"epochs": 20, "batch_size": 64, "learning_rate": 1e-2},
    "lora": {"epochs": 5, "batch_size": 32, "learning_rate": 2e-3},
    "all": {"epochs": 5, "batch_size": 32, "learning_rate": 1e-4},
}
_RATES_OF_SGD = {"head": 0.1, "lora": 0.03, "all": 0.01}
_RATE_OF_A_DEEPER_HEAD = 1e-3
_MOST_ROWS = 2**24
"""A row's number is a float32."""


def make(settings: LearnerSettings, data: Dataset, find: CodeFinder) -> PretrainedLearner:
    assert data.examples
    name, trainable = str(settings.pretrained), settings.trainable or "head"
    _check(settings, data.examples)
    with _blamed(name):
        base = _base(name, settings.revision, data.examples.texts is not None, find.base)
        front = Front(base, _examples(data.examples, base, settings.truncate), data.width)
        defaults: dict[str, Any] = {"optimiser": "adamw", "weight_decay": 0.0}
        defaults |= _DEFAULTS[trainable]
        if front.head and trainable == "head" and front.activations:
            defaults["learning_rate"] = _RATE_OF_A_DEEPER_HEAD
        if settings.optimiser == "sgd" and "optimiser" in settings.model_fields_set:
            defaults["learning_rate"] = _RATES_OF_SGD[trainable]
        stated = {key: getattr(settings, key) for key in settings.model_fields_set & _RECIPE_KEYS}
        learner = PretrainedLearner(
            **defaults | stated,
            network=base.name,
            trainable=trainable,
            lora=_lora(settings.lora or Lora(), front) if trainable == "lora" else None,
            truncate=settings.truncate,
            revision=base.revision,
            base_sha256=base.sha256,
            front=front,
            class_names=data.classes.names if data.classes else None,
        )
        learner.build(data.records(np.arange(2)), np.random.default_rng(0))
    return learner


def _check(settings: LearnerSettings, examples: Examples) -> None:
    faults = Faults()
    if settings.lora and settings.trainable != "lora":
        faults.append('learner.lora is set; set learner.trainable = "lora", or remove it')
    if settings.truncate and examples.texts is None:
        faults.append("learner.truncate does not apply to images; remove it")
    if (count := len(examples.places)) > _MOST_ROWS:
        faults.append(f"a pretrained model takes at most {_MOST_ROWS:,} rows, not {count:,}")
    if missing := [each for each in ("transformers", "peft", "timm") if not find_spec(each)]:
        faults.append(
            f'learner.pretrained needs {listed(missing)}; install with: pip install ".[pretrained]"'
        )
    faults.raise_any()


@contextmanager
def _blamed(name: str) -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except Unusable as error:
        raise InputError(f"learner.pretrained = {name!r}: {error}") from error
    except Exception as error:  # The libraries meet a folder that they cannot use in many ways.
        raise InputError(
            f"learner.pretrained = {name!r} cannot be used: {' '.join(str(error).split()):.300}. "
            "Give the name of a model on Hugging Face, or a folder with its config, safetensors "
            "and tokenizer or image processor. It must suit the data, and need no code of its own"
        ) from error


def _base(name: str, revision: str | None, reads_text: bool, start: Path) -> Base:
    folder = (start / Path(name).expanduser()).absolute()
    if folder.is_dir():
        if revision:
            raise Unusable("a folder has no revisions; remove learner.revision")
        return Base.in_folder(name, folder, reads_text)
    if name.startswith((".", "/", "~")) or folder.exists():
        raise Unusable(f"{folder} is no folder; give the path from the audit file's folder")
    name = name.removeprefix("hf-hub:")
    if "/" not in name and not reads_text:
        from timm.models import get_pretrained_cfg, is_model

        if is_model(name) and (known := get_pretrained_cfg(name)) and known.hf_hub_id:
            name = known.hf_hub_id
    from huggingface_hub.utils import disable_progress_bars

    with disable_progress_bars():
        return Base.on_hub(name, revision, reads_text)


def _examples(examples: Examples, base: Base, truncate: int | None) -> Texts | Images:
    if examples.texts is None:
        assert examples.image
        return Images(len(examples.places), examples.image, base)
    if base.is_timm:
        raise Unusable("it reads images, and data.text names a text; choose a model of text")
    tokenizer, limit = deepcopy(base.tokenizer), base.context_length
    if truncate and not (least := tokenizer.num_special_tokens_to_add() + 1) <= truncate <= limit:
        raise InputError(f"learner.truncate = {truncate:,}; {base.name} reads {least} to {limit:,}")
    with quietly():
        found = tokenizer(examples.texts, truncation=bool(truncate), max_length=truncate)
    texts = Texts(found["input_ids"], tokenizer.pad_token_id)
    if len(long := np.flatnonzero(texts.lengths > limit)):
        raise InputError(
            f"data.text: row {listed(examples.places[row] for row in long)} has more than the "
            f"{limit:,} tokens that {base.name} reads, up to {texts.lengths.max():,}; shorten it, "
            f"or set learner.truncate = {limit} to read only the start, as your own training must"
        )
    if len(empty := np.flatnonzero(texts.lengths <= tokenizer.num_special_tokens_to_add())):
        raise InputError(
            f"data.text: {base.name} finds no token in row "
            f"{listed(examples.places[row] for row in empty)}; fill it in, or remove the row"
        )
    return texts


def _lora(settings: Lora, front: Front) -> Lora:
    layers = [f".{name}" for name, _ in front.network.named_modules()]
    targets = settings.targets or lora.usual_targets(front.network, front.head)
    if unknown := [each for each in targets if not any(n.endswith(f".{each}") for n in layers)]:
        usual = listed(lora.usual_targets(front.network, front.head))
        raise InputError(f"learner.lora.targets: no layer is named {listed(unknown)}; try {usual}")
    return settings.model_copy(update={"targets": sorted(set(targets))})

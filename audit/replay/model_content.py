"""The content of a model's file, in whichever format."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor

from audit.common.errors import InputError
from audit.jobs.context import Setup
from audit.model_files import boosters
from audit.model_files.checkpoints import leftovers, without_lightnings_notes
from audit.model_files.folders import Folder
from audit.model_files.formats import (
    is_safetensors,
    load_model,
    read_checkpoint,
    read_state,
)
from audit.model_files.pretrained.contents import unjudged_parts
from audit.model_files.state_dicts import for_network, unwrapped
from audit.replay.content import Content, Field, by_name, flattened
from audit.replay.skops_content import skops_content
from unlearners.learners.pretrained.learner import PretrainedLearner


def content_of(content: bytes, path: Path, setup: Setup) -> Content:
    """Raises `InputError` for a file that is damaged, or of another kind than the learner makes."""
    if isinstance(learner := setup.learner, PretrainedLearner):
        if isinstance(content, Folder):
            return Content(by_name(_of_folder(content)))
        state = read_state(content, path)
        measured = _measured(read_checkpoint(content, path), state)
        left = max(len(unjudged_parts(content, path, learner)), measured)
        return Content(by_name(_tensors(state)), left)
    if "storable" in learner.capabilities or isinstance(content, Folder):
        network = learner.unwrap(load_model(content, path, setup.untrained, setup))
        return _of_checkpoint(content, path, network)
    if boosters.is_native(path):
        model = boosters.read_booster(content, path)
        named = boosters.canonical_content(model).items()
        fields = by_name(each for name, value in named for each in flattened(name, value))
        return Content(fields, len(boosters.leftovers(content, path, model)))
    try:
        return skops_content(content, {code.path.stem for code in setup.code if code.path})
    except Exception as error:  # A parser meets a damaged file with errors of every type.
        raise InputError(
            f"{path} is damaged or is no skops file, and a pickle would execute code; save the "
            "estimator with skops.io.dump, or a booster with its save_model"
        ) from error


def _of_checkpoint(content: bytes, path: Path, network: torch.nn.Module) -> Content:
    state = for_network(read_state(content, path), network, path)
    measured = _measured(without_lightnings_notes(read_checkpoint(content, path), network), state)
    return Content(by_name(_tensors(state)), max(len(leftovers(content, path, network)), measured))


def _measured(checkpoint: object, state: Mapping[str, Tensor]) -> int:
    """A counter beside the weights is let pass. A loss is not: it comes from rows."""
    return _fractions(checkpoint) - _fractions(state)


def _fractions(value: object) -> int:
    """How many single floating-point numbers it holds."""
    if isinstance(value, Mapping | list | tuple):
        return sum(map(_fractions, value.values() if isinstance(value, Mapping) else value))
    if isinstance(value, Tensor):
        return int(value.numel() == 1 and value.is_floating_point())
    return int(isinstance(value, float | np.floating))


def _tensors(state: Mapping[str, Tensor], prefix: str = "") -> Iterator[Field]:
    for name, tensor in state.items():
        plain: Any = tensor.detach().to_dense()
        if plain.dtype == torch.bfloat16:  # NumPy has no such type, and float32 holds it exactly.
            plain = plain.float()
        yield prefix + unwrapped(name), plain.numpy()


def _of_folder(folder: Folder) -> Iterator[Field]:
    for name, content in folder.files.items():
        if is_safetensors(Path(name)):
            yield from _tensors(read_state(content, Path(name)), f"{name}: ")
            yield name, content[: 8 + int.from_bytes(content[:8], "little")]
        else:
            yield name, content

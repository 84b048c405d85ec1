"""Model files. Nothing in one is ever executed, and every weight must fit."""

from collections.abc import Mapping
from copy import deepcopy
from io import BytesIO
from pathlib import Path
from typing import Any

import safetensors.torch
import torch
from torch import Tensor, nn

from audit.common.errors import InputError, listed
from audit.data.fitting import left_out_hint
from audit.jobs.context import Setup
from audit.model_files.boosters import ENDINGS, is_native, read_booster, write_booster, wrong_ending
from audit.model_files.folders import Folder
from audit.model_files.pretrained.reading import load_network, weight_files
from audit.model_files.pretrained.writing import as_folder
from audit.model_files.state_dicts import for_network, reading_numpy_numbers, unwrapped
from unlearners import BaseLearner, Run, complete
from unlearners.learners.base import Unusable
from unlearners.learners.boosters import library_of
from unlearners.learners.pretrained.learner import PretrainedLearner

_WEIGHT_ENDINGS = ".safetensors", ".pt", ".pth", ".ckpt", ".bin"
_WRAPPING_KEYS = ("state_dict", "model_state_dict", "model", "net")
_SCALER = (
    " The learner scales its inputs, so the file must hold scaler.mean and "
    "scaler.inverse_deviation, with the weights under network.; docs/certify.md shows how"
)


def check_ending(path: Path, learner: BaseLearner) -> None:
    if isinstance(learner, PretrainedLearner):
        if learner.lora and path.suffix.lower() in _WEIGHT_ENDINGS:
            raise InputError(f"{path}: an adapter is a folder; give a name without that ending")
        return
    endings = _WEIGHT_ENDINGS if "storable" in learner.capabilities else (".skops", *ENDINGS)
    if path.suffix.lower() not in endings:
        raise InputError(f"{path}: name the model's file with the ending {' or '.join(endings)}")


def serialised(model: nn.Module, path: Path, learner: BaseLearner) -> bytes:
    """In the format that the path's ending names."""
    if isinstance(learner, PretrainedLearner) and path.suffix.lower() not in _WEIGHT_ENDINGS:
        return as_folder(model, learner)
    if "storable" not in learner.capabilities:
        if is_native(path):
            return write_booster(learner.unwrap(model), path)
        if (
            type(learner.unwrap(model)).__name__ == "Booster"
            or library_of(learner.unwrap(model)) == "catboost"
        ):
            raise wrong_ending(learner.unwrap(model), path)
        import skops.io

        return bytes(skops.io.dumps(learner.unwrap(model)))
    state = learner.unwrap(model).state_dict()
    state = {name: tensor.cpu().contiguous().clone() for name, tensor in state.items()}
    if is_safetensors(path):
        return safetensors.torch.save(state)
    torch.save(state, buffer := BytesIO())
    return buffer.getvalue()


def load_model(content: bytes, path: Path, untrained: nn.Module, setup: Setup) -> nn.Module:
    if isinstance(setup.learner, PretrainedLearner):
        found = load_network(pretrained_state(content, path), content, path, setup.learner)
        return setup.learner.wrap(found.network.to(setup.device), untrained)
    if isinstance(content, Folder):
        raise InputError(f"{path} is a folder; give the model's file")
    if "storable" not in setup.learner.capabilities:
        loaded = read_booster(content, path) if is_native(path) else _skops(content, path, setup)
        try:
            return setup.learner.wrap(loaded, setup.untrained)
        except Unusable as error:
            raise InputError(f"{path}: {error}") from error
    model = deepcopy(untrained).eval()
    target, state = setup.learner.unwrap(model), read_state(content, path)
    names = set(map(unwrapped, target.state_dict()))
    try:
        target.load_state_dict(for_network(state, target, path))
    except RuntimeError as error:
        details = " ".join(str(error).partition("\n")[2].split())
        hint = _SCALER if "scaler.mean" in names - set(map(unwrapped, state)) else ""
        hint += left_out_hint(setup.data)
        raise InputError(
            f"{path} does not fit the learner's network: {details:.600}{hint}"
        ) from error
    return model


def pretrained_state(content: bytes, path: Path) -> dict[str, Tensor]:
    """Of a file, or of all the shards in a folder."""
    if not isinstance(content, Folder):
        return {unwrapped(name): each for name, each in read_state(content, path).items()}
    shards = (read_checkpoint(content.files[n], path / n) for n in weight_files(content, path))
    return {name: each for shard in shards for name, each in shard.items()}


def is_safetensors(path: Path) -> bool:
    return path.suffix.lower() == ".safetensors"


def read_checkpoint(content: bytes, path: Path) -> Any:
    """All that a network's file holds, whether weights or not."""
    try:
        if is_safetensors(path):
            return safetensors.torch.load(content)
        with reading_numpy_numbers():
            return torch.load(BytesIO(content), "cpu", weights_only=True)
    except Exception as error:  # A damaged archive can raise nearly anything.
        raise InputError(
            f"{path} is damaged, or holds more than weights, which loading would execute; save "
            "model.state_dict() with torch.save or safetensors"
        ) from error


def read_state(content: bytes, path: Path) -> Mapping[str, Tensor]:
    state = read_checkpoint(content, path)
    while isinstance(state, Mapping) and (keys := [k for k in _WRAPPING_KEYS if k in state]):
        state = state[keys[0]]
    if not (isinstance(state, Mapping) and all(isinstance(v, Tensor) for v in state.values())):
        raise InputError(f"{path} holds no state dict, alone or under {listed(_WRAPPING_KEYS)}")
    return state


def _skops(content: bytes, path: Path, setup: Setup) -> object:
    """Beyond what skops trusts, only types that the stated recipe itself produces are built."""
    import skops.io

    try:
        unknown = set(skops.io.get_untrusted_types(data=content))
    except Exception as error:
        raise InputError(
            f"{path} is no skops file, and a pickle would execute code; save the estimator with "
            "skops.io.dump, or a booster with its save_model as .json, .ubj, .txt or .cbm"
        ) from error
    if unknown:
        (own,) = complete([setup.learner.train(setup.request.retain, Run())])
        dumped = skops.io.dumps(setup.learner.unwrap(own))
        if foreign := unknown - set(skops.io.get_untrusted_types(data=dumped)):
            raise InputError(
                f"{path} holds {listed(sorted(foreign))}, which the learner does not; it was "
                "not loaded"
            )
    return skops.io.loads(content, trusted=list(unknown))

"""A saved model's weights, loaded into the base's own network. Its config builds nothing."""

import json
from collections.abc import Mapping
from copy import deepcopy
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn

from audit.common.errors import InputError, listed
from audit.data.categorical import normalised
from audit.model_files.folders import Folder
from audit.model_files.pretrained.writing import ADAPTER_CONFIG, ADAPTER_WEIGHTS
from unlearners.learners.base import Unusable
from unlearners.learners.pretrained import lora
from unlearners.learners.pretrained.learner import PretrainedLearner

_WEIGHTS, _INDEX = "model.safetensors", "model.safetensors.index.json"
_APPLIED = (
    *("r", "lora_alpha", "lora_dropout", "use_rslora", "rank_pattern", "alpha_pattern"),
    *("target_modules", "layers_to_transform", "layers_pattern", "fan_in_fan_out"),
)
_DESCRIPTIVE = (
    *("base_model_name_or_path", "revision", "task_type", "peft_type", "peft_version"),
    *("modules_to_save", "exclude_modules", "bias", "inference_mode", "auto_mapping"),
)
_LONGEST_DESCRIPTION = 2000


@dataclass(frozen=True)
class Loaded:
    network: nn.Module
    used: dict[str, Tensor]
    """The tensors that went into it whole, under the names that they were saved with."""


def weight_files(folder: Folder, path: Path) -> list[str]:
    """Those that `from_pretrained` would read."""
    if ADAPTER_CONFIG in folder.files:
        names = [ADAPTER_WEIGHTS]
    elif _INDEX in folder.files and _WEIGHTS not in folder.files:
        places = _json(folder, _INDEX, path).get("weight_map")
        names = sorted(set(map(str, places.values()))) if isinstance(places, dict) else []
    else:
        names = [_WEIGHTS]
    readable = {name for name in folder.files if name.endswith(".safetensors")}
    if missing := [name for name in names or [_WEIGHTS] if name not in readable]:
        raise InputError(
            f"{path} has no {listed(missing)}; give the folder that save_pretrained wrote, with "
            "its weights as safetensors, since a pickle would run code"
        )
    return names


def describing_files(folder: Folder, path: Path, state: Mapping[str, Tensor]) -> list[str]:
    """An adapter's config and the index of shards, where they only say how to load `state`."""
    if ADAPTER_CONFIG in folder.files:
        settings = _json(folder, ADAPTER_CONFIG, path)
        words = json.dumps([settings.get(key) for key in _DESCRIPTIVE])
        return [ADAPTER_CONFIG] if len(words) <= _LONGEST_DESCRIPTION else []
    if _WEIGHTS in folder.files:
        return []
    index = _json(folder, _INDEX, path)
    sizes = index.get("metadata", {})
    is_plain = isinstance(sizes, dict) and all(
        key.startswith("total_") and isinstance(sizes[key], int) for key in sizes
    )
    is_plain &= index.keys() <= {"metadata", "weight_map"}
    return [_INDEX] if is_plain and index["weight_map"].keys() == state.keys() else []


def load_network(
    state: Mapping[str, Tensor], content: bytes, path: Path, learner: PretrainedLearner
) -> Loaded:
    """`state` is all that `content`, a file or a folder, has of weights."""
    front, files = learner.front, content.files if isinstance(content, Folder) else {}
    network = deepcopy(front.network).cpu()
    if isinstance(content, Folder) and ADAPTER_CONFIG in files:
        _inject(network, _json(content, ADAPTER_CONFIG, path), path, learner)
        names = {lora.saved_name(name): name for name in network.state_dict()}
        fitting = _without_added_tokens(state, network)
        given = {names[name]: fitting[name] for name in state if name in names}
        spare = state.keys() - names.keys()
        needed = [n for n in names.values() if ".lora_" in n or n.rpartition(".")[0] in front.head]
    else:
        fitting, needed = _without_added_tokens(state, network), list(network.state_dict())
        try:
            given, spare = front.base.renamed(network, fitting)
        except RuntimeError as error:
            raise InputError(_misfit(path, learner, "some weights have other shapes")) from error
    own = network.state_dict()
    places = {own[name].data_ptr() for name in given}  # Of tied weights only one is saved.
    if lacking := [n for n in needed if n not in given and own[n].data_ptr() not in places]:
        raise InputError(_misfit(path, learner, f"it lacks {listed(lacking, 3)}"))
    for name in (name for name in given if given[name].shape != own[name].shape):
        shapes = f"{name} is {tuple(given[name].shape)}, not {tuple(own[name].shape)}"
        raise InputError(_misfit(path, learner, shapes))
    network.load_state_dict(given, strict=False)
    if isinstance(content, Folder) and "config.json" in files:
        _order_classes(network, _json(content, "config.json", path), path, learner)
    used = {n: state[n] for n in state if n not in spare and fitting[n] is state[n]}
    if len(state) - len(spare) > len(given):
        raise InputError(_misfit(path, learner, "it holds a weight under two names"))
    return Loaded(network.eval(), used)


def changed_weights(network: nn.Module, learner: PretrainedLearner, like: torch.dtype) -> list[str]:
    """Those that the learner keeps frozen and that are not the base's, saved in the type `like`.

    An adapter changes its layer's weight, merged or not.
    """
    if learner.trainable == "all":
        return []
    ends = tuple(f".{each}" for each in (learner.lora and learner.lora.targets) or ())
    state = {name.replace(".base_layer.", "."): t for name, t in network.state_dict().items()}
    adapted = {f"{layer}.weight" for layer in lora.adapters(network)}
    return [
        name
        for name, base in learner.front.network.state_dict().items()
        if name.rpartition(".")[0] not in learner.front.head
        and not f".{name.removesuffix('.weight')}".endswith(ends)  # Perhaps a merged adapter.
        and (name in adapted or not torch.equal(state[name].to(like), base.cpu().to(like)))
    ]


def _misfit(path: Path, learner: PretrainedLearner, what: str) -> str:
    return (
        f"{path} does not fit {learner.network} with {learner.front.outputs:,} outputs: {what}. "
        "Name its own base in learner.pretrained, give it one output for each class of the rows "
        "that stay, and save its head with it"
    )


def _without_added_tokens(state: Mapping[str, Tensor], network: Any) -> dict[str, Tensor]:
    """The base's tokenizer never asks for them, so no test can judge them."""
    fitting = dict(state)
    if getattr(network, "main_input_name", None) == "input_ids":
        layer = network.get_input_embeddings()
        own = next(name for name, each in network.named_modules() if each is layer)
        for name in (name for name in state if name.endswith(f"{own}.weight")):
            if state[name].dim() == 2 and len(state[name]) > len(layer.weight):
                fitting[name] = state[name][: len(layer.weight)]
    return fitting


def _inject(
    network: nn.Module, settings: dict[str, Any], path: Path, learner: PretrainedLearner
) -> None:
    from peft import LoraConfig

    base, remedy = learner.front.base, "merge it with merge_and_unload, and save the whole model"
    named, revision = settings.get("base_model_name_or_path"), settings.get("revision")
    places = {(start / str(named)).resolve() for start in (Path(), path.parent)}
    is_same = named in (None, base.name) or base.folder.resolve() in places
    if not is_same or revision not in (None, "main", base.revision):
        raise InputError(
            f"{path} is an adapter for {named!r:.200} at revision {revision!r:.60}, and the "
            f"audit's base is {base.name!r}; name its own in learner.pretrained and .revision"
        )
    usual = LoraConfig().to_dict()
    other = [
        key
        for key, value in settings.items()
        if key not in (*_APPLIED, *_DESCRIPTIVE)
        and value != usual.get(key)
        and (key, value) != ("init_lora_weights", "gaussian")
    ]
    if other or settings.get("peft_type") != "LORA":
        raise InputError(
            f"{path} is no plain LoRA adapter ({listed(other or ['peft_type'])}); {remedy}"
        )
    try:
        applied = {key: settings[key] for key in _APPLIED if key in settings}
        lora.inject(network, learner.front.head, **applied)
    except Unusable as error:
        raise InputError(f"{path}: {error}; {remedy}") from error


@torch.no_grad()
def _order_classes(
    network: nn.Module, config: dict[str, Any], path: Path, learner: PretrainedLearner
) -> None:
    """Where the config names the classes, its order counts; otherwise they are sorted."""
    ours, by_place = learner.class_names or [], config.get("id2label") or config.get("label_names")
    if isinstance(by_place, dict):
        by_place = [by_place.get(str(place)) for place in range(len(by_place))]
    names = list(map(normalised, by_place)) if isinstance(by_place, list) else []
    outputs, wanted = learner.front.outputs, list(map(normalised, ours))
    if names in ([], [f"label_{place}" for place in range(outputs)]):
        return
    if sorted(names) == sorted(wanted):
        for weight in network.get_submodule(learner.front.head[-1]).parameters():
            weight.copy_(weight[[names.index(name) for name in wanted]])
    elif len(names) != outputs or wanted not in ([], list(map(str, range(outputs)))):
        raise InputError(
            f"{path}: config.json names the classes {listed(by_place or ())}, and the rows that "
            f"stay have {listed(ours)}; give both the same names"
        )


def _json(folder: Folder, name: str, path: Path) -> dict[str, Any]:
    try:
        return dict(**json.loads(folder.files[name]))
    except (ValueError, TypeError, RecursionError) as error:
        raise InputError(
            f"{path / name} is damaged: it is no JSON object; save it again"
        ) from error

"""A model as `from_pretrained`, `peft` or `timm` load it, with nothing of ours in it."""

import json
from pathlib import Path
from tempfile import gettempdir
from typing import Any

import safetensors.torch
from torch import nn

from audit.model_files.folders import Folder, file_names
from audit.storage.files import make_private_folder, temporary
from unlearners.learners.pretrained import lora
from unlearners.learners.pretrained.base import quietly
from unlearners.learners.pretrained.learner import PretrainedLearner

ADAPTER_CONFIG, ADAPTER_WEIGHTS = "adapter_config.json", "adapter_model.safetensors"


def as_folder(model: nn.Module, learner: PretrainedLearner) -> Folder:
    """An adapter where that says all, and else the whole network."""
    network = learner.unwrap(model)
    if learner.lora and learner.keeps_its_base(model):
        return Folder(preprocessor_files(learner) | _adapter_files(network, learner))
    return Folder(preprocessor_files(learner) | whole_files(plain(network, learner), learner))


def plain(network: nn.Module, learner: PretrainedLearner) -> nn.Module:
    """With any adapters merged into its weights."""
    if not lora.adapters(network):
        return network
    merged = learner.sharing_the_base()
    merged.load_state_dict(lora.merged_state(network), assign=True)
    return merged


def whole_files(network: Any, learner: PretrainedLearner) -> dict[str, bytes]:
    names = learner.class_names
    if learner.front.base.is_timm:
        from timm.models import save_for_hf

        labels = {"label_names": list(names)} if names else {}
        return _saved(lambda to: save_for_hf(network, to, labels, safe_serialization=True))
    if names:
        network.config.id2label = dict(enumerate(names))
        network.config.label2id = {name: place for place, name in enumerate(names)}
    return _saved(network.save_pretrained)


def preprocessor_files(learner: PretrainedLearner) -> dict[str, bytes]:
    base = learner.front.base
    return {} if base.is_timm else _saved(base.preprocessor.save_pretrained)


def _adapter_files(network: nn.Module, learner: PretrainedLearner) -> dict[str, bytes]:
    assert learner.lora
    front = learner.front
    # `peft` saves a classifier as one module, however many layers it has.
    inner = getattr(network, "base_model_prefix", None)
    is_whole = [inner is None or name.startswith(f"{inner}.") for name in front.head]
    head = {n if own else n.partition(".")[0] for n, own in zip(front.head, is_whole, strict=True)}
    settings = learner.lora.for_peft() | {
        "peft_type": "LORA",
        "task_type": "SEQ_CLS" if front.base.reads_text else None,
        "base_model_name_or_path": front.base.name,
        "revision": front.base.revision,
        "modules_to_save": sorted(head),
        "inference_mode": True,
    }
    state = {
        lora.saved_name(name): tensor.cpu().contiguous()
        for name, tensor in network.state_dict().items()
        if ".lora_" in name or name.startswith(tuple(f"{each}." for each in head))
    }
    return {
        ADAPTER_CONFIG: json.dumps(settings, indent=2, sort_keys=True).encode(),
        ADAPTER_WEIGHTS: safetensors.torch.save(state, {"format": "pt"}),
    }


def _saved(save: Any) -> dict[str, bytes]:
    with temporary(Path(gettempdir())) as folder, quietly():
        make_private_folder(folder)
        save(folder)
        return {name: (folder / name).read_bytes() for name in file_names(folder)}

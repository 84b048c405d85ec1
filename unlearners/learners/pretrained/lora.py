"""Low-rank adapters, through `peft`."""

import warnings
from typing import Any

from torch import Tensor, nn

from unlearners.learners.base import Unusable


def usual_targets(network: nn.Module, head: list[str]) -> list[str]:
    """Those that `peft` chooses; else every linear layer, or else every plain convolution."""
    from peft.utils import TRANSFORMERS_MODELS_TO_LORA_TARGET_MODULES_MAPPING as USUAL

    kind = getattr(getattr(network, "config", None), "model_type", "")
    layers = {name: each for name, each in network.named_modules() if name not in head}
    chosen = [each for each in USUAL.get(kind, ()) if any(n.endswith(f".{each}") for n in layers)]
    linear = [name for name, each in layers.items() if isinstance(each, nn.Linear)]
    plain = [n for n, each in layers.items() if isinstance(each, nn.Conv2d) and each.groups == 1]
    return sorted(chosen or linear or plain)


def inject(network: nn.Module, head: list[str], **settings: Any) -> None:
    """In place. The adapters draw their weights from torch's generator, and the head gets none."""
    from peft import LoraConfig, inject_adapter_in_model

    try:
        with warnings.catch_warnings(action="ignore"):  # Of what it then puts right itself.
            inject_adapter_in_model(LoraConfig(**settings, exclude_modules=head), network)
    except (TypeError, ValueError) as error:
        raise Unusable(f"LoRA does not fit its layers: {error!s:.300}") from error


def adapters(network: nn.Module) -> dict[str, Any]:
    return {name: each for name, each in network.named_modules() if hasattr(each, "lora_A")}


def saved_name(name: str) -> str:
    """Of a weight in an adapter's file."""
    return "base_model.model." + name.replace(".default.", ".")


def merged_state(network: nn.Module) -> dict[str, Tensor]:
    """The state of the plain network that answers alike. The adapters are merged in place."""
    for layer in adapters(network).values():
        layer.merge()
    state = network.state_dict()
    return {
        name.replace(".base_layer.", "."): state[name] for name in state if ".lora_" not in name
    }

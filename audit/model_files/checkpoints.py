"""What a network's file holds beside the weights that were loaded from it."""

import json
import pickletools
import re
from collections.abc import Iterator, Mapping
from copy import copy
from io import BytesIO
from pathlib import Path
from typing import Any
from zipfile import ZipFile

import torch
from torch import Tensor, nn

from audit.model_files.archives import unread
from audit.model_files.formats import is_safetensors, read_checkpoint
from audit.model_files.state_dicts import endings, unwrapped
from unlearners.contents.harmless import is_harmless
from unlearners.contents.parts import parts

Entry = tuple[tuple[str, ...], Any]

_MOST_SCALARS = 32
_MOST_COUNTS = 128
_CONTAINER = re.compile(
    r"((model_)?state_dict|model|net|hyper_parameters|hparams|config|cfg|args|settings"
    r"|meta(data)?|metrics|history)?(\[\])*"
)
"""Under any other key, a number may be about a person."""
_WORDS = re.compile(r"[A-Za-z_]+")
_TORCH_MEMBERS = {
    "data.pkl",
    "byteorder",
    "version",
    ".format_version",
    ".storage_alignment",
    ".data/version",
    ".data/serialization_id",
}


def leftovers(content: bytes, path: Path, network: nn.Module) -> list[Any]:
    """Tensors, lists, texts and bytes that `network`, as it was loaded, does not account for."""
    weights = {unwrapped(name): each for name, each in network.state_dict().items()}
    checkpoint = without_lightnings_notes(read_checkpoint(content, path), network)
    entries = [*_entries(("",), checkpoint, set()), *_metadata(content, path)]
    left: list[Any] = []
    scalars = 0
    for (*outer, name), value in entries:
        if any(_is_loaded(value, weights.get(each)) for each in endings(name)):
            continue
        if isinstance(value, str) and name in weights and value in weights:  # Tied names.
            continue
        scalars += name != "version"  # torch notes one for each layer.
        if scalars > _MOST_SCALARS or not _is_note(outer, name, value):
            left.append((name, value))
    if is_safetensors(path):
        return left
    storages = _storages([value for _, value in entries if isinstance(value, Tensor)])
    return [*left, *filter(len, map(_outside_views, storages)), *_unread(content, len(storages))]


def keys_beside_weights(content: bytes, path: Path, network: nn.Module) -> set[str]:
    """At any depth, and whatever stands under them."""
    own = {unwrapped(name) for name in (*network.state_dict(), *dict(network.named_modules()))}
    found = (each for each in parts(read_checkpoint(content, path)) if isinstance(each, Mapping))
    keys = {str(key) for each in found for key in each}
    keys |= {name for (*_, name), _ in _metadata(content, path)}
    return {key for key in keys if own.isdisjoint(filter(None, endings(key)))}


def _metadata(content: bytes, path: Path) -> list[Entry]:
    if not is_safetensors(path):
        return []
    header = json.loads(content[8 : 8 + int.from_bytes(content[:8], "little")])
    return [((name,), value) for name, value in (header.get("__metadata__") or {}).items()]


def _is_note(outer: list[str], name: str, value: object) -> bool:
    if "_metadata" not in outer and not all(map(_CONTAINER.fullmatch, outer)):
        return False
    if _is_empty(value):
        return bool(_WORDS.fullmatch(name))
    return is_harmless(name, value)


def _is_empty(value: object) -> bool:
    return value is None or (isinstance(value, Mapping | list | tuple) and not value)


def without_lightnings_notes(checkpoint: Any, network: nn.Module) -> Any:
    """Its counts of batches and epochs, and the settings that the network was built with anyway."""
    if not (isinstance(checkpoint, dict) and "pytorch-lightning_version" in checkpoint):
        return checkpoint
    rest = copy(checkpoint)
    counts = [
        value for _, value in _entries(("",), rest.get("loops"), set()) if not _is_empty(value)
    ]
    if len(counts) <= _MOST_COUNTS and all(isinstance(each, int) for each in counts):
        rest.pop("loops", None)
    if rest.get("hparams_name") == getattr(network, "_hparams_name", None):
        rest.pop("hparams_name", None)
    if isinstance(settings := rest.get("hyper_parameters"), Mapping):
        built = getattr(network, "hparams", {})
        rest["hyper_parameters"] = {
            name: value
            for name, value in settings.items()
            if isinstance(value, Tensor) or repr(built.get(name)) != repr(value)
        }
    return rest


def _entries(keys: tuple[str, ...], value: Any, seen: set[int]) -> Iterator[Entry]:
    """Each value with the keys that it stands under. A list of numbers or rows stays whole."""
    if isinstance(value, Mapping | list | tuple | Tensor) and not _is_empty(value):
        if id(value) in seen:
            return
        seen.add(id(value))
    for attribute, inner in getattr(value, "__dict__", {}).items():
        yield from _entries((*keys, attribute), inner, seen)
    if _is_empty(value):
        yield keys, value
    elif isinstance(value, Mapping):
        for key, inner in value.items():
            yield from _entries((*keys, str(key)), inner, seen)
    elif isinstance(value, list | tuple) and all(isinstance(v, Mapping | Tensor) for v in value):
        for inner in value:
            yield from _entries((*keys[:-1], f"{keys[-1]}[]"), inner, seen)
    else:
        yield keys, value


def _is_loaded(value: object, loaded: Tensor | None) -> bool:
    """Of two names for one weight only the last is loaded, so the values must be compared."""
    if loaded is None or not isinstance(value, Tensor) or value.numel() != loaded.numel():
        return False
    return torch.allclose(value.to(loaded).flatten(), loaded.flatten(), 0, 0, equal_nan=True)


def _storages(tensors: list[Tensor]) -> list[list[Tensor]]:
    views: dict[int, list[Tensor]] = {}
    for tensor in tensors:
        if tensor.layout == torch.strided:
            views.setdefault(tensor.untyped_storage().data_ptr(), []).append(tensor)
    return list(views.values())


def _outside_views(views: list[Tensor]) -> Tensor:
    """`torch.save` writes the whole storage of a slice."""
    first = views[0].detach()
    whole = first.as_strided((first.untyped_storage().nbytes() // first.element_size(),), (1,), 0)
    outside = torch.ones(len(whole), dtype=torch.bool)
    for view in views:
        if view.dtype == first.dtype:
            outside.as_strided(view.shape, view.stride(), view.storage_offset()).fill_(False)
    return whole[outside]


def _unread(content: bytes, storages: int) -> Iterator[bytes]:
    if not content.startswith(b"PK"):
        yield b""  # The format before torch 1.6, whose end we cannot find.
        return
    with ZipFile(BytesIO(content)) as archive:
        folder = archive.namelist()[0].partition("/")[0]
        names = _TORCH_MEMBERS | {f"data/{number}" for number in range(storages)}
        pickled = archive.read(f"{folder}/data.pkl")
    *_, (_, _, stop) = pickletools.genops(pickled)
    if rest := pickled[(stop or 0) + 1 :]:
        yield rest
    yield from unread(content, {f"{folder}/{name}" for name in names}.__contains__)

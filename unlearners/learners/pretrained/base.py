"""The base: its files, and the network, tokenizer and image transform that they describe.

Weights are read from safetensors alone, and no code in the folder is run.
"""

import json
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from copy import deepcopy
from dataclasses import dataclass, replace
from functools import cached_property, partial
from hashlib import file_digest, sha256
from pathlib import Path
from typing import Any, Self

import numpy as np
import torch
from torch import Tensor, nn

from unlearners.learners.base import Unusable
from unlearners.run import torch_seeded

_ENDINGS = ".json", ".safetensors", ".txt", ".model", ".codes", ".spm", ".tiktoken", ".tokenizer"
"""Of configs, weights and every tokenizer's files. Only these are fetched and hashed."""
_SAFELY = {"trust_remote_code": False, "local_files_only": True}


@dataclass(frozen=True)
class Base:
    name: str
    folder: Path
    reads_text: bool
    revision: str | None = None
    """The commit on the hub. None for a folder of the user's."""
    sha256: str = ""

    @classmethod
    def in_folder(cls, name: str, folder: Path, reads_text: bool) -> Self:
        if not any(folder.glob("*.safetensors")) or not (folder / "config.json").is_file():
            raise Unusable(
                "it needs config.json and weights as safetensors, since a pickle would run code; "
                "save the whole model with save_pretrained, or with timm's save_for_hf"
            )
        return cls(name, folder, reads_text, sha256=_hash_of(folder))

    @classmethod
    def on_hub(cls, name: str, revision: str | None, reads_text: bool) -> Self:
        from huggingface_hub import snapshot_download

        wanted = [f"*{ending}" for ending in _ENDINGS]
        folder = Path(
            snapshot_download(
                name, revision=revision, allow_patterns=wanted, ignore_patterns=["*/*"]
            )
        )
        return replace(cls.in_folder(name, folder, reads_text), revision=folder.name)

    def __getstate__(self) -> dict[str, object]:
        return {name: getattr(self, name) for name in self.__dataclass_fields__}

    @cached_property
    def path(self) -> Path:
        """Of the very files that were hashed. A cluster's node fetches its own copy."""
        found = self
        if self.revision and not self.folder.is_dir():
            found = self.on_hub(self.name, self.revision, self.reads_text)
        if not found.folder.is_dir() or _hash_of(found.folder) != self.sha256:
            raise Unusable(f"{found.folder} is missing here, or has changed since the audit began")
        return found.folder

    @cached_property
    def config(self) -> dict[str, Any]:
        return dict(json.loads((self.path / "config.json").read_bytes()))

    @property
    def is_timm(self) -> bool:
        return "architecture" in self.config and "model_type" not in self.config

    def network(self, outputs: int) -> tuple[nn.Module, set[str]]:
        """With so many outputs, and the names of the weights that the base has no values for."""
        with torch_seeded(np.random.default_rng(0), torch.device("cpu")), quietly():
            if self.is_timm:
                import timm

                name = f"local-dir:{self.path}"
                return timm.create_model(name, pretrained=True, num_classes=outputs).eval(), set()
            return self._transformer(outputs)

    def _transformer(self, outputs: int) -> tuple[nn.Module, set[str]]:
        import transformers

        config = transformers.AutoConfig.from_pretrained(self.path, **_SAFELY)
        config.id2label = {place: f"LABEL_{place}" for place in range(outputs)}
        config.label2id = {name: place for place, name in config.id2label.items()}
        config.problem_type = None
        kind: Any = transformers.AutoModelForImageClassification
        if self.reads_text:
            kind = transformers.AutoModelForSequenceClassification
            if getattr(config, "pad_token_id", None) is None:
                config.pad_token_id = self.tokenizer.pad_token_id
        network, found = kind.from_pretrained(
            self.path,
            config=config,
            dtype=torch.float32,
            use_safetensors=True,
            ignore_mismatched_sizes=True,
            output_loading_info=True,
            **_SAFELY,
        )
        return network.eval(), {*found["missing_keys"], *(n for n, *_ in found["mismatched_keys"])}

    def renamed(self, like: Any, state: Mapping[str, Tensor]) -> tuple[dict[str, Tensor], set[str]]:
        """A saved state under the names that the network `like` uses, and the names left over.

        `transformers` saves some weights under their older names.
        """
        if self.is_timm or state.keys() <= like.state_dict().keys():
            known = {name: state[name] for name in like.state_dict() if name in state}
            return known, state.keys() - known.keys()
        with quietly():
            network, found = type(like).from_pretrained(
                None,
                config=deepcopy(like.config),
                state_dict=dict(state),
                dtype=torch.float32,
                output_loading_info=True,
            )
        loaded = network.state_dict()
        known = {name: loaded[name] for name in loaded if name not in found["missing_keys"]}
        return known, set(found["unexpected_keys"])

    @cached_property
    def tokenizer(self) -> Any:
        from transformers import AutoTokenizer

        with quietly():
            tokenizer: Any = AutoTokenizer.from_pretrained(self.path, **_SAFELY)
        # Without its files, a tokenizer is built with no words, and reads every text as unknown.
        if len(tokenizer) <= len(tokenizer.all_special_ids):
            raise Unusable("it has no tokenizer; add one with tokenizer.save_pretrained")
        if tokenizer.pad_token is None:
            tokenizer.pad_token = tokenizer.eos_token
        return tokenizer

    @property
    def context_length(self) -> int:
        keys = "max_position_embeddings", "n_positions"
        positions = [int(self.config[key]) for key in keys if self.config.get(key, 0) > 0]
        return min([int(self.tokenizer.model_max_length), *positions])

    @cached_property
    def preprocessor(self) -> Any:
        """What `transformers` saves beside a model to prepare its inputs."""
        if self.reads_text:
            return self.tokenizer
        from transformers import AutoImageProcessor

        with quietly():
            return AutoImageProcessor.from_pretrained(self.path, **_SAFELY)

    @cached_property
    def transform(self) -> Callable[[Any], Tensor]:
        """From a Pillow image to the network's input, as the base's authors evaluate it."""
        if not self.is_timm:
            return partial(_pixel_values, self.preprocessor)
        from timm.data import create_transform, resolve_data_config

        settings = resolve_data_config(self.config.get("pretrained_cfg", self.config))
        transform: Callable[[Any], Tensor] = create_transform(**settings)
        return transform


def _pixel_values(processor: Any, image: Any) -> Tensor:
    return torch.as_tensor(processor(image, return_tensors="pt")["pixel_values"][0])


def _hash_of(folder: Path) -> str:
    whole = sha256()
    for path in sorted(each for each in folder.iterdir() if each.suffix in _ENDINGS):
        with path.open("rb") as file:
            whole.update(f"{file_digest(file, 'sha256').hexdigest()}  {path.name}\n".encode())
    return whole.hexdigest()


@contextmanager
def quietly() -> Iterator[None]:
    """Each load would draw a progress bar, and warn that the head is new."""
    from transformers.utils import logging

    level, bars = logging.get_verbosity(), logging.is_progress_bar_enabled()
    logging.set_verbosity(logging.ERROR)
    logging.disable_progress_bar()
    try:
        yield
    finally:
        logging.set_verbosity(level)
        if bars:
            logging.enable_progress_bar()

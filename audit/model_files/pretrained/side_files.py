"""The files beside the weights. They are accounted for where they say what the base's own say."""

import json
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import Any

from audit.model_files.pretrained.writing import preprocessor_files, whole_files
from unlearners.learners.pretrained.learner import PretrainedLearner

_HARMLESS = re.compile(
    r".*(dropout(_prob|_rate)?|pdrop|_version)|(torch_)?dtype|problem_type|use_cache|architectures"
    r"|(pad|bos|eos)_token_id|(model_)?max_length|stride|padding|truncation(_strategy|_side)?"
    r"|is_local|local_files_only|num_classes"
)
"""Settings that libraries write as they train or save."""
_LONGEST_SETTING = 200
_LABELS = "id2label", "label_names"
"""They are compared with the data's classes when the weights are loaded."""
_COPIED = (
    *("README.md", "config.json", "generation_config.json", "preprocessor_config.json"),
    *("tokenizer.json", "tokenizer_config.json", "special_tokens_map.json", "added_tokens.json"),
)
"""With the tokenizer's vocabulary, the base's files that a model may have too. Data is not."""
_CARD_LINE = re.compile(
    r"---|tags:|- (lora|transformers)|library_name: peft"
    r"|### Framework versions|- PEFT [\d.]+\w{0,6}"
)


def unaccounted(files: Mapping[str, bytes], learner: PretrainedLearner) -> Iterator[str]:
    """The names of those that hold anything else: added tokens, logs, an optimiser's state."""
    base = learner.front.base
    saved = preprocessor_files(learner) | whole_files(learner.sharing_the_base(), learner)
    vocabulary = base.tokenizer.vocab_files_names.values() if base.reads_text else ()
    for name, content in files.items():
        known = [saved[name]] if name in saved else []
        if name in (*_COPIED, *vocabulary) and (base.path / name).is_file():
            known.append((base.path / name).read_bytes())
        is_card = name == "README.md" and _is_blank_card(content, base.name)
        if not (is_card or content in known or _says_no_more(name, content, known)):
            yield name


def _says_no_more(name: str, content: bytes, known: list[bytes]) -> bool:
    with suppress(ValueError, RecursionError):
        given, references = json.loads(content), [json.loads(each) for each in known]
        if references and all(isinstance(each, dict) for each in (given, *references)):
            read = _only_labels(given) if name == "config.json" else set()
            return all(_is_known(key, given[key], references) for key in given.keys() - read)
    return False


def _only_labels(config: dict[str, Any]) -> set[str]:
    """The keys that hold the names of the classes, and nothing more."""
    key = next((each for each in _LABELS if config.get(each)), "")
    given = config.get(key)
    names = list(given.values()) if isinstance(given, dict) else given
    if not (isinstance(names, list) and all(isinstance(each, str) for each in names)):
        return set()
    back = config.get("label2id") or {}
    is_inverse = isinstance(back, dict) and all(
        (name in names or re.fullmatch(r"LABEL_\d+", name)) and str(back[name]).isdecimal()
        for name in back
    )
    return {key, "label2id"} if is_inverse else {key}


def _is_known(key: str, value: Any, references: list[dict[str, Any]]) -> bool:
    if any(key in each and each[key] == value for each in references):
        return True
    if key == "pretrained_cfg" and isinstance(value, dict):
        inner = [each.get(key, {}) for each in references]
        return all(_is_known(name, value[name], inner) for name in value)
    return bool(_HARMLESS.fullmatch(key)) and len(json.dumps(value)) <= _LONGEST_SETTING


def _is_blank_card(content: bytes, base: str) -> bool:
    """`peft` writes a model card from the hub's template, with no field filled in."""
    from huggingface_hub import ModelCard, ModelCardData

    blank = ModelCard.from_template(ModelCardData()).text.splitlines()
    known = {"", f"base_model: {base}", f"- base_model:adapter:{base}", *blank}
    lines = content.decode(errors="replace").splitlines()
    return all(line in known or _CARD_LINE.fullmatch(line) for line in lines)

"""What a saved model holds that was not judged, or that its recipe does not explain."""

from collections import Counter
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn

from audit.data.categorical import normalised
from audit.jobs.context import Setup
from audit.model_files.checkpoints import leftovers
from audit.model_files.folders import Folder
from audit.model_files.formats import pretrained_state
from audit.model_files.pretrained import reading
from audit.model_files.pretrained.side_files import unaccounted
from unlearners.learners.pretrained.learner import PretrainedLearner

_FEWEST_WORDS = 5
"""A shorter text may stand in a file by chance."""


def unjudged_parts(content: bytes, path: Path, learner: PretrainedLearner) -> dict[str, Any]:
    """By a name that the operator can find them under."""
    state = pretrained_state(content, path)
    loaded = reading.load_network(state, content, path, learner)
    found: dict[str, Any] = {}
    files = {path.name: content}
    if isinstance(content, Folder):
        files = {name: content.files[name] for name in reading.weight_files(content, path)}
        read = {*files, *reading.describing_files(content, path, state)}
        others = {name: each for name, each in content.files.items() if name not in read}
        found |= {name: others[name] for name in unaccounted(others, learner)}
    for name, each in files.items():
        for number, part in enumerate(leftovers(each, Path(name), _Holding(loaded.used))):
            found[f"{name}: {part[0] if isinstance(part, tuple) else number}"] = part
    kinds = Counter(each.dtype for each in loaded.used.values() if each.is_floating_point())
    saved_as = max(kinds, key=kinds.__getitem__, default=torch.float32)
    changed = reading.changed_weights(loaded.network, learner, saved_as)
    return found | {f"{name}, which is not the base's": None for name in changed}


def texts_among(parts: Mapping[str, Any], setup: Setup) -> list[bool]:
    """For each requested row, whether a file holds its text, which no other row's text contains."""
    erasure, examples = setup.erasure, setup.data.examples
    rows = erasure.requested.all_inputs[erasure.requested.rows, 0].long().tolist()
    files = [each.decode(errors="ignore") for each in parts.values() if isinstance(each, bytes)]
    if not (files and examples and examples.texts):
        return [False] * len(rows)
    held, asked = normalised("\0".join(files)), set(rows)
    others = normalised("\0".join(t for row, t in enumerate(examples.texts) if row not in asked))
    texts = (normalised(examples.texts[row]) for row in rows)
    return [len(t.split()) >= _FEWEST_WORDS and t in held and t not in others for t in texts]


class _Holding(nn.Module):
    def __init__(self, state: dict[str, Tensor]) -> None:
        super().__init__()
        self._state = state

    def state_dict(self) -> dict[str, Tensor]:  # type: ignore[override]
        return self._state

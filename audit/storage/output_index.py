"""What an audit leaves in the cache so that its private outputs can be found and checked."""

import json
from collections.abc import Iterable, Mapping, Sequence

import numpy as np
from numpy.typing import ArrayLike
from safetensors.numpy import load_file

from attacks import Outputs
from audit.common.hashing import digest
from audit.storage.cache import Arrays, is_intact, write_arrays
from audit.storage.files import make_private_folder
from audit.storage.keyed_hash import keyed
from audit.storage.private_cache import index_path

Jobs = Sequence[Sequence[Sequence[str]]]
"""The keys of each method's unlearned, reference, original and retrained models."""

_JOBS = "jobs"


def write_index(plan_sha256: str, jobs: Jobs, labels: Mapping[str, ArrayLike]) -> None:
    arrays = {name: np.array(each) for name, each in labels.items()}
    listed = np.frombuffer(json.dumps(jobs).encode(), np.uint8)
    make_private_folder(index_path(plan_sha256).parent)
    write_arrays(index_path(plan_sha256), arrays | {_JOBS: listed})


def read_index(plan_sha256: str) -> tuple[Jobs, Arrays]:
    if not is_intact(path := index_path(plan_sha256)):
        raise OSError(f"{path} is damaged")
    labels = load_file(path)
    return json.loads(labels.pop(_JOBS).tobytes()), labels


def outputs_sha256(worlds: Iterable[Outputs]) -> str:
    """Of each method's unlearned models, followed by its references."""
    return keyed(digest([digest(dict(world.arrays)) for world in worlds]))

"""The places in the cache that hold something of single records, and which data each came from."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from numpy.typing import NDArray

from audit.storage.cache import Cache
from audit.storage.files import cache_folder, make_private_folder, place, write_whole

RUNS, EXPOSURE, INDEXES, OWNERS = "runs", "exposure", "indexes", "owners"
PEOPLE = "people"
SHA256 = re.compile("[0-9a-f]{64}")


def exposure_path(plan_sha256: str) -> Path:
    return place(EXPOSURE) / f"{plan_sha256[:12]}.csv"


def index_path(plan_sha256: str) -> Path:
    return place(INDEXES) / f"{plan_sha256}.safetensors"


def write_private(path: Path, content: bytes) -> None:
    make_private_folder(path.parent)
    write_whole(path, content)


class OwnedCache(Cache):
    """Notes the data behind each result before storing it, so that `purge` can find it."""

    def __init__(self, data_sha256: str) -> None:
        super().__init__(cache_folder())
        self.owner = place(OWNERS) / data_sha256

    def __setitem__(self, key: str, arrays: Mapping[str, NDArray[Any]]) -> None:
        write_private(self.owner / self._path(key).name, b"")
        super().__setitem__(key, arrays)

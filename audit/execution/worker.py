"""What a local worker does. It loads the setup, and so torch, only for a job that makes models."""

import pickle
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import cloudpickle

from audit.storage.cache import Arrays, Cache


@dataclass
class Worker:
    cache: Cache
    setup: Any
    """Pickled, until a job in another process needs it."""

    def __getstate__(self) -> dict[str, object]:
        return {"cache": self.cache, "setup": cloudpickle.dumps(self.setup)}

    def compute(self, key: str, work: Callable[..., Arrays], makes_models: bool) -> None:
        self.cache[key] = self._make_models(work) if makes_models else work(self.cache)

    def _make_models(self, work: Callable[..., Arrays]) -> Arrays:
        if isinstance(self.setup, bytes):
            self.setup = pickle.loads(self.setup)
        arrays = work(self.setup, self.cache)
        for code in self.setup.code:
            code.check()
        return arrays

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

    def loaded_setup(self) -> Any:
        if isinstance(self.setup, bytes):
            self.setup = pickle.loads(self.setup)
        return self.setup

    def _make_models(self, work: Callable[..., Arrays]) -> Arrays:
        arrays = work(self.loaded_setup(), self.cache)
        for code in self.setup.code:
            code.check()
        return arrays

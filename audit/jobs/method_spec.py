"""A method with its name and settings."""

from dataclasses import dataclass, field
from typing import Any

from audit.common.hashing import digest
from audit.jobs.environment import method_source
from reports.findings import CONTROL
from unlearners import Method


@dataclass(frozen=True)
class MethodSpec:
    """Two are equal if they do the same, whatever their names."""

    name: str = field(compare=False)
    method: Method = field(compare=False)
    code: str
    """The built-in method's name, or the hash of the user's code."""
    sha256: str = field(init=False)

    def __post_init__(self) -> None:
        object.__setattr__(self, "sha256", digest(self.code, self.settings))

    @property
    def settings(self) -> dict[str, Any]:
        settings = self.method.model_dump(exclude={"reference"}, exclude_none=True)
        return {**settings.pop("arguments", {}), **settings}

    @property
    def source(self) -> str:
        """Of our code for it. A receipt outlives that code, so `sha256` leaves it out."""
        return method_source(type(self.method))

    @property
    def is_control(self) -> bool:
        return self.code == CONTROL

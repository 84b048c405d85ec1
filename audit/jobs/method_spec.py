"""A method as it is entered into an audit."""

from dataclasses import dataclass, field
from typing import Any

from audit.common.hashing import digest
from unlearners import Method

CONTROL = "none"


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
    def is_control(self) -> bool:
        return self.code == CONTROL

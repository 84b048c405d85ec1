"""What a model depends on besides the plan: the hardware and the software that train it."""

from collections.abc import Iterable
from dataclasses import dataclass
from importlib.metadata import version

import torch

from audit.common.errors import InputError
from audit.common.hashing import digest, digest_source
from unlearners.training.trainer import gpu_bytes_of

_LIBRARIES = ("numpy", "opacus", "pandas", "scikit-learn", "scipy", "torch")


@dataclass(frozen=True)
class Machine:
    device: str
    name: str
    software: dict[str, str]
    gpu_bytes: int = 0

    @classmethod
    def here(cls, device: str) -> "Machine":
        """`device` is "cpu", "cuda", or "auto" for a GPU if there is one."""
        if device == "cpu" or (device == "auto" and not torch.cuda.is_available()):
            return cls("cpu", f"CPU ({torch.backends.cpu.get_cpu_capability()})", software())
        if not torch.cuda.is_available():
            raise InputError('audit.device = "cuda", but torch finds no GPU; use "auto" or "cpu"')
        # In whole GiB, since cards of one kind report totals that differ a little.
        memory = gpu_bytes_of(torch.device("cuda")) >> 30 << 30
        return cls("cuda", torch.cuda.get_device_name(), software(), memory)

    def sha256(self, libraries: Iterable[str] = ()) -> str:
        """Of all here that a model depends on, with the learner's own libraries."""
        return digest(vars(self), {name: version(name) for name in libraries})

    def differences(self, expected: "Machine") -> list[str]:
        found, wanted = ({"device": each.name, **each.software} for each in (self, expected))
        return [
            f"{name} {found.get(name)} in place of {value}"
            for name, value in wanted.items()
            if found.get(name) != value
        ]


def software() -> dict[str, str]:
    ours = {"unlearn-audit's source": digest_source("unlearners", "audit.jobs")[:16]}
    return ours | {name: version(name) for name in _LIBRARIES}

"""What a model depends on besides the plan: the hardware and the software that train it."""

import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from importlib.metadata import version
from importlib.resources import files
from pathlib import Path

import torch

from audit.common.errors import InputError
from audit.common.hashing import digest, digest_files, digest_source
from unlearners import Custom, Method
from unlearners.training.trainer import gpu_bytes_of

_OURS, _ROOT = "unlearn-audit's source", Path(str(files("unlearners")))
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
        software = self.software | {name: version(name) for name in libraries}
        return digest(vars(self) | {"software": software | {_OURS: _shared_source()}})

    def differences(self, expected: "Machine") -> list[str]:
        found, wanted = ({"device": each.name, **each.software} for each in (self, expected))
        return [
            f"{name} {found.get(name)} in place of {value}"
            for name, value in wanted.items()
            if found.get(name) != value
        ]


def software() -> dict[str, str]:
    ours = {_OURS: digest_source("unlearners", "audit.jobs")[:16]}
    return ours | {name: version(name) for name in _LIBRARIES}


@cache
def method_source(kind: type[Method]) -> str:
    """Of a method's own files, and of those of the methods that it builds on.

    A user's function may call any of ours.
    """
    methods = _method_files()
    waiting = list(methods) if issubclass(kind, Custom) else _named_in(kind.__module__)
    used = set()
    while waiting:
        if (name := waiting.pop()) in methods and name not in used:
            used.add(name)
            waiting += [n for path in methods[name] for n in _named_in(path.read_text("utf-8"))]
    return digest_files(path for name in sorted(used) for path in methods[name])


def _named_in(text: str) -> list[str]:
    return re.findall(r"unlearners\.methods\.(\w+)", text)


def _method_files() -> dict[str, list[Path]]:
    found = defaultdict(list)
    for path in sorted((_ROOT / "methods").rglob("*.py")):
        found[Path(path.relative_to(_ROOT).parts[1]).stem].append(path)
    return {name: paths for name, paths in found.items() if name not in ("base", "__init__")}


@cache
def _shared_source() -> str:
    """Of all that makes any model: without the methods, and the files that only list them."""
    apart = {path for paths in _method_files().values() for path in paths}
    apart |= {_ROOT / "__init__.py", _ROOT / "methods" / "__init__.py"}
    shared = (path for path in sorted(_ROOT.rglob("*.py")) if path not in apart)
    return digest(digest_files(shared), digest_source("audit.jobs"))

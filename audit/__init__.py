"""The audit engine. Names load on first use, so that bounds on arrays never import torch."""

from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING

from audit.common.errors import InputError, Interrupted
from audit.config.template import init

if TYPE_CHECKING:
    from audit.api.arrays import coin_scores, compare_scores
    from audit.api.certify import certify
    from audit.api.decoys import audit_decoys
    from audit.api.demo import demo
    from audit.api.deploy import train, unlearn
    from audit.api.issue import notice, report, sign
    from audit.api.ledger import ledger
    from audit.api.plan import plan
    from audit.api.plant import plant_decoys
    from audit.api.purge import purge
    from audit.api.request import request
    from audit.api.run import run
    from audit.api.scores import scores
    from audit.api.verify import verify
    from audit.config.settings import AuditFile
    from audit.publishing.keys import make_key

__all__ = [
    "AuditFile",
    "InputError",
    "Interrupted",
    "audit_decoys",
    "certify",
    "coin_scores",
    "compare_scores",
    "demo",
    "init",
    "ledger",
    "make_key",
    "notice",
    "plan",
    "plant_decoys",
    "purge",
    "report",
    "request",
    "run",
    "scores",
    "sign",
    "train",
    "unlearn",
    "verify",
]

_HOMES = {
    "AuditFile": "audit.config.settings",
    "audit_decoys": "audit.api.decoys",
    "coin_scores": "audit.api.arrays",
    "compare_scores": "audit.api.arrays",
    "certify": "audit.api.certify",
    "demo": "audit.api.demo",
    "plan": "audit.api.plan",
    "plant_decoys": "audit.api.plant",
    "request": "audit.api.request",
    "ledger": "audit.api.ledger",
    "run": "audit.api.run",
    "scores": "audit.api.scores",
    "train": "audit.api.deploy",
    "unlearn": "audit.api.deploy",
    "make_key": "audit.publishing.keys",
    "notice": "audit.api.issue",
    "report": "audit.api.issue",
    "sign": "audit.api.issue",
    "purge": "audit.api.purge",
    "verify": "audit.api.verify",
}


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module 'audit' has no attribute {name!r}")
    for package in ("attacks", "reports", "unlearners"):
        spec = find_spec(package)
        if spec and spec.origin and Path(spec.origin).parents[1] != Path(__file__).parents[1]:
            raise InputError(f"{spec.origin} hides our package {package!r}; rename it")
    return getattr(import_module(_HOMES[name]), name)

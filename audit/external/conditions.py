"""The criteria and the provenance of an audit that trains nothing."""

import platform
from collections.abc import Sequence
from datetime import UTC, datetime
from importlib.metadata import version

from audit.bounds.bound import check_levels
from audit.common.errors import InputError
from audit.common.hashing import digest, digest_source
from audit.verdicts.procedure import PROCEDURE
from reports.findings import CONTROL, Criteria, Provenance, SentFile


def criteria(epsilon: float, delta: float, confidence: float, runs: int, seed: int) -> Criteria:
    """Accuracy has no limit here: outputs need not show it."""
    check_levels(delta, confidence)
    if not 0 < epsilon <= 100:
        raise InputError(f"epsilon = {epsilon} is outside (0, 100]; use a tolerance such as 1")
    if seed < 0:
        raise InputError(f"seed = {seed}; use 0 or more")
    return Criteria(
        epsilon=epsilon,
        delta=delta,
        confidence=confidence,
        max_accuracy_loss=1,
        runs=runs,
        stop_early=False,
        threat_model="outputs",
        seed=seed,
    )


def check_name(name: str) -> None:
    if name.strip() in ("", CONTROL):
        raise InputError(f"name = {name!r} is empty or the control's; give the method's own name")


def now() -> datetime:
    return datetime.now(UTC).replace(microsecond=0)


def provenance(files: Sequence[SentFile], *plan: object) -> Provenance:
    """`plan` is all else that decides the result, as JSON values."""
    code, outputs = digest_source("attacks", "audit", "reports"), digest([f.sha256 for f in files])
    libraries = ("unlearn-audit", "numpy", "scipy", "scikit-learn", "pandas")
    return Provenance(
        created=now(),
        plan_sha256=digest(code, outputs, plan),
        code_sha256=code,
        outputs_sha256=outputs,
        procedure=PROCEDURE,
        versions={name: version(name) for name in libraries}
        | {"python": platform.python_version()},
        device="unknown",
        precision="unknown",
    )

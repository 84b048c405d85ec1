"""The criteria and the provenance of an audit that trains nothing."""

from collections.abc import Sequence
from typing import Any

from pydantic import TypeAdapter, ValidationError

from audit.common.errors import InputError
from audit.common.hashing import digest, digest_source
from audit.common.limits import Confidence, Delta, Epsilon
from audit.verdicts import provenance as record
from reports.findings import CONTROL, Criteria, Provenance, SentFile


def criteria(epsilon: float, delta: float, confidence: float, runs: int, seed: int) -> Criteria:
    """Accuracy has no limit here: outputs need not show it."""
    _check("epsilon", epsilon, Epsilon, "a tolerance such as 1")
    _check("delta", delta, Delta, "a small value such as 1e-5")
    _check("confidence", confidence, Confidence, "a fraction such as 0.95")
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


def _check(name: str, value: float, limits: Any, remedy: str) -> None:
    try:
        TypeAdapter(limits).validate_python(value)
    except ValidationError as error:
        fault = error.errors()[0]["msg"].removeprefix("Input ")
        raise InputError(f"{name} = {value} {fault}; use {remedy}") from error


def provenance(files: Sequence[SentFile], *plan: object) -> Provenance:
    """`plan` is all else that decides the result, as JSON values."""
    code, outputs = digest_source("attacks", "audit", "reports"), digest([f.sha256 for f in files])
    return record.provenance(
        plan_sha256=digest(code, outputs, plan),
        code_sha256=code,
        outputs_sha256=outputs,
        libraries=["pandas"],
    )

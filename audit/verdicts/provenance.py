"""When, by which code and under which rules findings were made."""

import platform
from collections.abc import Iterable
from datetime import UTC, datetime
from importlib.metadata import version

from audit.verdicts.procedure import PROCEDURE
from reports.findings import Provenance

_JUDGING_LIBRARIES = ("unlearn-audit", "numpy", "scipy", "scikit-learn")


def now() -> datetime:
    return datetime.now(UTC).replace(microsecond=0)


def provenance(
    *,
    plan_sha256: str,
    code_sha256: str,
    outputs_sha256: str,
    libraries: Iterable[str],
    device: str = "unknown",
    precision: str = "unknown",
) -> Provenance:
    """`libraries` are the distributions that made or read the outputs."""
    versions = {name: version(name) for name in (*_JUDGING_LIBRARIES, *libraries)}
    return Provenance(
        created=now(),
        plan_sha256=plan_sha256,
        code_sha256=code_sha256,
        outputs_sha256=outputs_sha256,
        procedure=PROCEDURE,
        versions=versions | {"python": platform.python_version()},
        device=device,
        precision=precision,
    )

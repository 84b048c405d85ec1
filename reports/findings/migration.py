"""Records of earlier formats, as JSON values of today's. Nothing that they hold is lost."""

from copy import deepcopy
from typing import Any

_PRIORS_OF_FORMAT_1 = {
    "residue": 16,
    "loss": 8,
    "discriminant": 4,
    "recovery_residue": 4,
    "most_exposed": 3,
    "classifier_forget": 2,
}
"""Its bounds were computed with these, and it did not store them."""


def migrated_findings(stored: Any) -> Any:
    if not _is_format(stored, 1):
        return stored
    findings = deepcopy(stored) | {"format_version": 2}
    certificates = _records([findings.get("certificate")])
    for judged in (*_records(findings.get("methods")), *certificates):
        _keep_as_issued(judged.get("reasons"))
    for certificate in certificates:
        if certificate.get("receipt") == "matches":
            certificate["receipt"] = "unauthenticated"
    return findings


def migrated_evidence(stored: Any) -> Any:
    if not _is_format(stored, 1):
        return stored
    evidence = deepcopy(stored) | {"format_version": 2}
    for method in _records(evidence.get("methods")):
        _keep_as_issued(method.get("caveats"))
        method["priors"] = _PRIORS_OF_FORMAT_1
    return evidence


def _is_format(stored: Any, version: int) -> bool:
    return isinstance(stored, dict) and stored.get("format_version") == version


def _records(values: Any) -> list[dict[str, Any]]:
    """Anything else is left for validation to refuse."""
    return [each for each in values if isinstance(each, dict)] if isinstance(values, list) else []


def _keep_as_issued(reasons: Any) -> None:
    for reason in _records(reasons):
        reason["as_issued"] = reason.pop("text", None)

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

_ACCURACY = {"higher_is_better": True, "is_share": True}
_TASK_OF_FORMAT_1 = {
    "name": "classification",
    "metrics": [
        {"name": "forget", "title": "Forgotten rows", **_ACCURACY},
        {"name": "retain", "title": "Retained rows", **_ACCURACY},
        {"name": "test", "title": "Test rows", **_ACCURACY},
        {"name": "retained_classes", "title": "Retained classes", **_ACCURACY},
        {"name": "forgotten_classes", "title": "Forgotten classes", **_ACCURACY},
    ],
    "gate": "retained_classes",
    "gate_is_relative": False,
    "by_record": {"name": "accuracy", "title": "Accuracy", **_ACCURACY},
    "score": "Log-odds of the true class",
}
_UTILITY_NAMES = {
    "accuracy": "utility",
    "retained_accuracy": "gated_utility",
    "accuracy_loss": "utility_loss",
}


def migrated_findings(stored: Any) -> Any:
    if not _is_format(stored, 1):
        return stored
    findings = deepcopy(stored) | {"format_version": 2}
    certificates = _records([findings.get("certificate")])
    for judged in (*_records(findings.get("methods")), *certificates):
        _keep_as_issued(judged.get("reasons"))
    for method in _records(findings.get("methods")):
        if method.get("reference") == "retraining" and "distance" in method:
            method["memory_distance"] = method["distance"]
    for certificate in certificates:
        certificate["basis"] = "receipt" if certificate.get("verdict") == "proven" else "tests"
        if certificate.get("receipt") == "matches":
            certificate["receipt"] = "unauthenticated"
    if findings.get("kind", "audit") == "audit":
        findings["task"] = _TASK_OF_FORMAT_1
        _name_utility(findings)
    return findings


def _name_utility(findings: dict[str, Any]) -> None:
    methods = _records(findings.get("methods"))
    others = _records([findings.get(name) for name in ("original", "retrained", "certificate")])
    capacities = _records([method.get("capacity") for method in methods])
    points = [point for capacity in capacities for point in _records(capacity.get("points"))]
    for part in (*methods, *others, *points):
        part |= {new: part[old] for old, new in _UTILITY_NAMES.items() if old in part}


def migrated_evidence(stored: Any) -> Any:
    if not _is_format(stored, 1):
        return stored
    evidence = deepcopy(stored) | {"format_version": 2}
    for method in _records(evidence.get("methods")):
        _keep_as_issued(method.get("caveats"))
        method["priors"] = _PRIORS_OF_FORMAT_1
        utility = {
            "method": method.pop("retained_accuracy", None),
            "retraining": method.pop("retraining_accuracy", None),
            "higher_is_better": True,
            "is_relative": False,
        }
        sent = method.get("sent") and not (utility["method"] or utility["retraining"])
        method["utility"] = None if sent else utility
    return evidence


def _is_format(stored: Any, version: int) -> bool:
    return isinstance(stored, dict) and stored.get("format_version") == version


def _records(values: Any) -> list[dict[str, Any]]:
    """Anything else is left for validation to refuse."""
    return [each for each in values if isinstance(each, dict)] if isinstance(values, list) else []


def _keep_as_issued(reasons: Any) -> None:
    for reason in _records(reasons):
        reason["as_issued"] = reason.pop("text", None)

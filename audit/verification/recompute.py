"""Every measured bound and verdict again, by the code that first gave them."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from typing import Any

import numpy as np

from audit.common.errors import InputError
from audit.publishing.attachments import Attachments
from audit.publishing.checks import Check, compared, differences
from audit.scoring.one_run import bound_from
from audit.storage.person_results import counted
from audit.verdicts.decoys import judge_decoys
from audit.verdicts.measures import DESCRIBED, assess, utility_of
from audit.verdicts.method import Case
from audit.verdicts.model_file import FileCase, judge_file, judge_people
from audit.verdicts.procedure import PROCEDURE, TOLERANCE
from audit.verdicts.rank_test import placed
from audit.verdicts.replay import judge_replay
from audit.verification.earlier_rules import Judged, under_todays_rules
from audit.verification.register import check_register
from audit.verification.unchecked import taken_as_recorded
from reports.findings import (
    CONTROL,
    AnyFindings,
    Certificate,
    DecoyFindings,
    Findings,
    Part,
    PersonOutcome,
    ReplayFindings,
    ScoreFindings,
    TaskSummary,
)

_MOST_PEOPLE = 100_000_000
_UNUSABLE = ArithmeticError, AssertionError, LookupError, RuntimeError, ValueError


def check_procedure(attachments: Attachments) -> None:
    record = attachments.findings.provenance
    if not 1 <= record.procedure <= PROCEDURE:
        raise InputError(
            f"{attachments.source} was made under procedure {record.procedure}, and this version "
            f"knows those up to {PROCEDURE}; use unlearn-audit "
            f"{record.versions.get('unlearn-audit')!r}"
        )


def recompute(attachments: Attachments) -> list[Check]:
    findings = attachments.findings
    try:
        with np.errstate(all="ignore"):
            checks = list(_BY_KIND[findings.kind](findings, attachments))
    except _UNUSABLE as error:
        return [Check("mismatch", "Evidence", f"No findings follow from it: {error}")]
    return [*checks, *taken_as_recorded(findings)]


def _agreement(part: str, stated: Part, expected: Mapping[str, Any], path: str, what: str) -> Check:
    own = {name: getattr(stated, name) for name in expected}
    found = differences(_unworded(own), _unworded(expected), path, "the evidence gives", TOLERANCE)
    return compared(part, found, f"{what} follow from the evidence.")


def _unworded(fields: Mapping[str, Any]) -> Mapping[str, Any]:
    """An attack's description is wording, which may change."""
    attacks = [each.model_dump(exclude={"description"}) for each in fields.get("attacks", ())]
    return {**fields, "attacks": attacks}


def _judgement(
    findings: AnyFindings, part: str, stated: Judged, expected: Mapping[str, Any], path: str
) -> Iterator[Check]:
    """Bounds are checked under every procedure, and a verdict only under today's."""
    figures = {name: each for name, each in expected.items() if name not in ("verdict", "reasons")}
    if findings.provenance.procedure == PROCEDURE:
        what = "its bounds, " if figures.get("epsilon_lower") is not None else ""
        what = f"Given what was recorded, {what}its verdict, {stated.verdict}, and its reasons"
        yield _agreement(part, stated, expected, path, what)
        return
    if figures:
        yield _agreement(part, stated, figures, path, "Its figures")
    yield under_todays_rules(findings, part, stated, expected["verdict"], expected["reasons"])


def _audit(findings: Findings, attachments: Attachments) -> Iterator[Check]:
    yield from _methods(findings, attachments, findings.task)
    yield from _coins(findings)
    yield from _file(findings, findings.certificate) if findings.certificate else ()


def _methods(
    findings: Findings | ScoreFindings, attachments: Attachments, task: TaskSummary | None = None
) -> Iterator[Check]:
    evidence = attachments.evidence
    stated = {"plan": findings.provenance.plan_sha256, "methods": len(findings.methods)}
    held = {"plan": evidence.plan_sha256, "methods": len(evidence.methods)}
    found = differences(stated, held, "", "the evidence has")
    yield compared("Evidence", found, "It names the same plan as the findings.")
    cases = [Case(each, findings.criteria) for each in evidence.methods]
    control = cases[0] if cases[0].evidence.name == CONTROL else None
    for index, (method, case) in enumerate(zip(findings.methods, cases, strict=False)):
        expected = {n: each for n, each in assess(case, control) if n not in DESCRIBED}
        if task:
            expected["gated_utility"], expected["utility_loss"] = utility_of(case, task)
        part = "The control, without unlearning" if case is control else f"Method {method.name}"
        yield from _judgement(findings, part, method, expected, f"methods[{index}]")


def _coins(findings: Findings) -> Iterator[Check]:
    for index, method in enumerate(findings.methods):
        part, audit = f"Coin audit of {method.name}", method.coins
        if audit and audit.evidence:
            bound = bound_from(audit.evidence, audit.pool, findings.criteria)
            ends = {name: getattr(bound, name) for name in ("epsilon_lower", "epsilon_ceiling")}
            yield _agreement(part, audit, ends, f"methods[{index}].coins", "Its bound and ceiling")
        elif audit and audit.epsilon_lower is not None:
            yield Check("mismatch", part, "It states a bound without the evidence for it.")


def _decoys(findings: DecoyFindings, _: Attachments) -> Iterator[Check]:
    for index, method in enumerate(findings.methods):
        given = method.name, method.evidence, method.bands, findings.seal.pool
        expected = dict(judge_decoys(*given, findings.criteria))
        yield from _judgement(
            findings, f"Method {method.name}", method, expected, f"methods[{index}]"
        )


def _file(findings: Findings, certificate: Certificate) -> Iterator[Check]:
    criteria, ranks = findings.criteria, certificate.ranks
    if ranks:
        worlds = np.array(ranks.reference_scores), np.array(ranks.original_scores)
        expected = placed(
            ranks.score, *worlds, ranks.centre, ranks.position, criteria.delta, criteria.confidence
        )
        what = "The two ranks on the forgotten rows, and their bound,"
        yield _agreement("Ranks of the file", ranks, expected, "certificate.ranks", what)
    if not (test := ranks or certificate.match):
        raise ValueError("the certificate has neither ranks nor distances")
    case = FileCase(
        criteria,
        findings.methods[-1],
        test,
        certificate.utility_loss,
        certificate.receipt,
        certificate.stored_rows,
        bool(certificate.fitted_on_request),
        certificate.unjudged or 0,
        _outcomes(findings, certificate),
        certificate.reaches_outside,
    )
    verdict, reasons = judge_file(case)
    outcome: dict[str, Any] = {"verdict": verdict, "reasons": reasons}
    if case.outcomes is not None:
        outcome["people"] = counted(judge_people(case))
        outcome["basis"] = "receipt" if verdict == "proven" else "tests"
    yield from _judgement(findings, "Verdict on the file", certificate, outcome, "certificate")


def _outcomes(findings: Findings, certificate: Certificate) -> list[PersonOutcome] | None:
    if findings.provenance.procedure == 1:
        return None
    if not 0 < sum((counts := certificate.outcomes or {}).values()) <= _MOST_PEOPLE:
        raise ValueError("the certificate has no usable count of people")
    return list(Counter(counts).elements())


def _replayed(findings: ReplayFindings, _: Attachments) -> Iterator[Check]:
    judged, weights = findings.certificate, findings.starting_weights
    judgement = judge_replay(judged.replay, judged.people, weights.undeclared if weights else [])
    expected = dict(zip(("verdict", "reasons"), judgement, strict=True))
    what = f"Given what was recorded, its verdict, {judged.verdict}, and its reasons"
    yield _agreement("Verdict on the file", judged, expected, "certificate", what)


_BY_KIND: dict[str, Callable[[Any, Attachments], Iterator[Check]]] = {
    "audit": _audit,
    "scores": _methods,
    "decoys": _decoys,
    "replay": _replayed,
    "register": check_register,
}

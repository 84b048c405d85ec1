"""Entering the models that were made or judged in the ledger, and what a certificate says of it."""

import os
from collections import Counter
from hashlib import sha256
from pathlib import Path
from typing import Any, Literal, TypeVar

from audit.designs.before_after import compare_releases
from audit.engine.ledger_evidence import check_against_ledger, ids_digest, learnt_rows
from audit.erasures import store
from audit.erasures.entries import Certified, Made, logged_now
from audit.model_files.folders import Folder, read_model
from audit.planning.ledger_state import LedgerState
from audit.planning.plan import Plan
from audit.storage.person_results import PersonResult, read_results
from reports.findings import AnyFindings, LedgerFacts
from unlearners import METHODS

F = TypeVar("F", bound=AnyFindings)


def record_model(
    plan: Plan,
    action: Literal["train", "unlearn"],
    path: Path,
    content: bytes,
    source: bytes | None,
) -> None:
    """`source` is the model that was unlearned, where the method reads one."""
    if not (state := plan.ledger):
        return
    spec, setup = plan.specs[-1], plan.setup
    spends = action == "unlearn" and spec.method.budget_adds_up
    own = spec.method.guarantee(setup.learner, setup.request) if spends else None
    entry = Made(
        **_of_model(state, plan, path, sha256(content).hexdigest(), content),
        action=action,
        input_sha256=sha256(source).hexdigest() if source else None,
        train_rows=len(learnt := learnt_rows(plan)),
        train_ids=ids_digest(plan, learnt),
        method_code=spec.code,
        settings=spec.settings if spec.code in METHODS else None,
        epsilon=own.epsilon if own else 0,
        delta=own.delta if own else 0,
    )
    store.append(state.book.path, lambda _: [entry])


def with_ledger(findings: F, plan: Plan, path: Path) -> F:
    """The certificate's findings, with the ledger as it stood when the work began."""
    if not ((state := plan.ledger) and (judged := findings.certificate)):
        return findings
    check_against_ledger(findings.provenance.plan_sha256, judged, plan, state)
    book, asked = state.book, state.book.people(state.exact)
    present = [each for each in state.people if len(each.rows)]
    first = next((e for e in book.models() if e.model_sha256 == judged.model_sha256), None)
    last = plan.methods[-1]
    spends = last.claim is not None and last.claim.epsilon > 0
    facts = LedgerFacts(
        rechecked=sum(each.is_earlier for each in state.people),
        returned=sum(
            any(ask.is_known and (ask.is_back or not ask.has_rows) for ask in asked[each.key])
            for each in present
        ),
        asked_since=sum(state.asked_at[p.key] > first.covers for p in state.people) if first else 0,
        in_a_row=state.audit_number,
        releases=1 + (len(state.other_releases(last.spec)) if spends else 0),
        before_after=compare_releases(plan, state, path),
    )
    provenance = findings.provenance.model_copy(update={"ledger": facts})
    return findings.model_copy(update={"provenance": provenance})  # type: ignore[return-value]


def record_certificate(plan: Plan, findings: AnyFindings, path: Path) -> None:
    """Once its report is written, so that nothing is served by a certificate that nobody has."""
    judged, facts = findings.certificate, findings.provenance.ledger
    if not ((state := plan.ledger) and judged and judged.people and facts):
        return
    plan_sha256, asked = findings.provenance.plan_sha256, state.book.people(state.exact)
    found = read_results(plan_sha256, judged.model_sha256, judged.people).results
    results = {each.key: found.get(each.key, "undecided") for each in state.people}
    usual: PersonResult = "cleared"
    if results:
        usual = Counter(results.values()).most_common(1)[0][0]
    others: dict[PersonResult, list[str]] = {}
    for key, result in results.items():
        if result != usual:
            others.setdefault(result, []).append(key)
    moved = [
        each
        for each in state.people
        if any(ask.has_rows != bool(len(each.rows)) for ask in asked[each.key])
    ]
    entry = Certified(
        **_of_model(state, plan, path, judged.model_sha256, read_model(path)),
        verdict=judged.verdict,
        basis=judged.basis,
        plan_sha256=plan_sha256,
        people=judged.people,
        usual=usual,
        others=others,
        left_table=[each.key for each in moved if not len(each.rows)],
        entered_table=[each.key for each in moved if len(each.rows)],
        before_after=facts.before_after,
    )
    store.append(state.book.path, lambda _: [entry])


def _of_model(
    state: LedgerState, plan: Plan, path: Path, digest: str, content: bytes
) -> dict[str, Any]:
    inside = content.files if isinstance(content, Folder) else {}
    return {
        "logged": logged_now(),
        "exact_ids": state.exact,
        "sample": state.sample,
        "lookalikes": state.lookalikes,
        "covers": len(state.book),
        "model_sha256": digest,
        "parts": [sha256(inside[n]).hexdigest() for n in inside if n.endswith(".safetensors")],
        "path": Path(os.path.relpath(path, state.book.path.parent)).as_posix(),
        "method": plan.specs[-1].name,
    }

"""What the ledger holds against a model file."""

from audit.common.errors import InputError
from audit.data.categorical import Indices
from audit.data.ids import canonical_id
from audit.planning.ledger_state import LedgerState
from audit.planning.plan import Plan
from audit.storage.keyed_hash import keyed
from audit.storage.person_results import read_results
from reports.findings import JudgedFile


def check_against_ledger(
    plan_sha256: str, judged: JudgedFile, plan: Plan, state: LedgerState
) -> None:
    """Evidence against a file still counts when today's table no longer shows it."""
    book, digest = state.book, judged.model_sha256
    evidence = {
        "an earlier certificate found {} remembered in this very file": book.remembered_in(
            digest, state.exact
        ),
        "the ledger saw this very file trained before {} asked, on as many rows as today but "
        "under other ids": _trained_under_other_ids(digest, plan, state),
    }
    for text, keys in evidence.items():
        if not (keys and judged.people):
            continue
        results = read_results(plan_sha256, digest, judged.people).results
        if judged.verdict in ("proven", "passed") or "cleared" in map(results.get, keys):
            raise InputError(
                f"{judged.model_name} gets no certificate: "
                f"{text.format(f'{len(keys):,} of the requested people')}. If their rows are still "
                "in the table under other ids, delete them. Then train a new model"
            )


def _trained_under_other_ids(digest: str, plan: Plan, state: LedgerState) -> set[str]:
    """Age alone is no evidence: someone who was held out, or came later, leaves the same file."""
    made = next((each for each in state.book.made.values() if each.model_sha256 == digest), None)
    if not made or made.input_sha256:
        return set()
    learnt = learnt_rows(plan)
    if made.train_rows != len(learnt) or made.train_ids == ids_digest(plan, learnt):
        return set()
    return {p.key for p in state.people if not len(p.rows) and state.asked_at[p.key] > made.covers}


def learnt_rows(plan: Plan) -> Indices:
    return plan.setup.split.train[~plan.setup.split.forgotten]


def ids_digest(plan: Plan, rows: Indices) -> str:
    ids = plan.setup.data.ids
    assert ids
    return keyed(f"trained on {sorted(canonical_id(ids.names[each]) for each in ids.codes[rows])}")

"""The verdict on one model file. Evidence against it always counts, whatever its receipt says."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import ndtri

from audit.storage.person_results import PersonResult, counted
from audit.verdicts.deterministic import judge_match
from audit.verdicts.method import CLAIM_CONFIDENCE, lost_utility
from audit.verdicts.rank_test import references_needed
from audit.verdicts.traces import predicted_reach
from reports.findings import (
    Criteria,
    Interval,
    Match,
    MethodFindings,
    PersonOutcome,
    Ranks,
    Reason,
    ReceiptStatus,
    Verdict,
)

_RARE = 1 - CLAIM_CONFIDENCE


@dataclass(frozen=True)
class FileCase:
    criteria: Criteria
    method: MethodFindings
    test: Ranks | Match
    utility_loss: Interval
    receipt: ReceiptStatus = "absent"
    stored_rows: int = 0
    fitted_on_request: bool = False
    unjudged: int = 0
    outcomes: Sequence[PersonOutcome] | None = None
    """Of each requested person's test. Procedure 1 had none."""
    reaches_outside: bool = False

    @property
    def has_recipe(self) -> bool:
        """Whether a receipt shows that the file was made as the references are."""
        return self.receipt in ("matches", "needs_replay")

    @property
    def claims_retraining(self) -> bool:
        """That is a claim about every person."""
        claim = self.method.claim
        return bool(claim and (claim.epsilon, claim.reference) == (0, "retraining"))

    @property
    def error_rate(self) -> float:
        return 1 - self.criteria.confidence


@dataclass(frozen=True)
class _Outcome:
    """Of the tests of the file's outputs."""

    verdict: Verdict
    reason: Reason
    is_against: bool = True
    """If not, the tests only lack the power to pass it, and a proof may stand."""


def judge_file(case: FileCase) -> tuple[Verdict, list[Reason]]:
    outcome = _tested(case)
    if failures := list(_failures(case, outcome)):
        return "failed", failures
    if doubts := _doubts(case, outcome):
        return "inconclusive", doubts
    if _is_proven(case):
        figures = {"epsilon": case.method.epsilon_proven or 0}
        return "proven", [Reason(cause="proof", detail="file", figures=figures)]
    if case.outcomes is None:
        return outcome.verdict, [outcome.reason]
    people = counted(judge_people(case))
    counts: dict[str, float] = {
        "requested": people.requested,
        "testable": people.requested - people.untestable,
        "uncleared": people.requested - people.cleared,
    }
    if case.claims_retraining and not people.are_all_cleared:
        unknown = case.outcomes.count("unknown")
        detail, counts = ("unknown", counts | {"unknown": unknown}) if unknown else ("", counts)
        return "inconclusive", [Reason(cause="not_cleared", detail=detail, figures=counts)]
    if outcome.verdict == "passed":
        figures = outcome.reason.figures | counts
        return "passed", [Reason(cause=outcome.reason.cause, detail="people", figures=figures)]
    return outcome.verdict, [outcome.reason]


def judge_people(case: FileCase) -> list[PersonResult]:
    """In the order of the outcomes. Nobody is cleared while anything speaks against the file."""
    outcome = _tested(case)
    is_sound = not (list(_failures(case, outcome)) or _doubts(case, outcome))
    results: dict[PersonOutcome, PersonResult] = {
        "present": "remembered" if _remembered(case, outcome) else "undecided",
        "stands_out": "undecided",
        "unclear": "undecided",
        "absent": "cleared" if is_sound else "undecided",
        "unseen": "untestable",
        "no_rows": "untestable",
        "unknown": "unknown",
    }
    if is_sound and _is_proven(case):
        results["unclear"] = results["unseen"] = "cleared"
        if case.claims_retraining:  # Other proofs speak only of the rows that were unlearned.
            results["no_rows"] = "cleared"
    return [results[each] for each in case.outcomes or ()]


def _tested(case: FileCase) -> _Outcome:
    test = case.test
    return _by_distance(test) if isinstance(test, Match) else _by_ranks(case, test)


def _is_proven(case: FileCase) -> bool:
    return case.receipt == "matches" and case.method.verdict == "proven"


def _remembered(case: FileCase, outcome: _Outcome) -> int:
    """A model of another recipe may stand out on anyone."""
    is_strange = isinstance(case.test, Ranks) and case.test.recipe <= case.error_rate
    if is_strange and not case.has_recipe and outcome.verdict != "failed":
        return 0
    return (case.outcomes or ()).count("present")


def _doubts(case: FileCase, outcome: _Outcome) -> list[Reason]:
    """Evidence against the file that falls short of failing it."""
    doubts = list(_obstacles(case))
    if outcome.is_against:
        doubts.append(outcome.reason)
    elif count := sum(each in ("present", "stands_out") for each in case.outcomes or ()):
        doubts.append(Reason(cause="stands_out", detail="people", figures={"people": count}))
    return doubts


def _failures(case: FileCase, outcome: _Outcome) -> Iterator[Reason]:
    if count := _remembered(case, outcome):
        yield Reason(cause="remembers_people", figures={"people": count})
    if case.stored_rows:
        yield Reason(cause="stores_rows", detail="file", figures={"rows": case.stored_rows})
    if case.fitted_on_request:
        yield Reason(cause="fitted_on_request")
    if outcome.verdict == "failed":
        yield outcome.reason
    if case.method.verdict == "failed":
        yield Reason(cause="method_failed", names=[each.cause for each in case.method.reasons])
    # A model that numbers its classes otherwise only seems inaccurate.
    if case.has_recipe or outcome.reason.cause not in ("other_recipe", "matches_neither"):
        yield from lost_utility(case.utility_loss, case.criteria)


def _obstacles(case: FileCase) -> Iterator[Reason]:
    """What withholds a proof and a pass, whatever the tests say."""
    if case.receipt == "edited":
        yield Reason(cause="edited_receipt")
    if case.receipt == "undeclared_weights":
        yield Reason(cause="undeclared_weights", detail="receipt")
    if case.reaches_outside:
        yield Reason(cause="replay_premise", detail="outside")
    if case.unjudged:
        yield Reason(cause="unjudged_content", figures={"parts": case.unjudged})
    yield from (each for each in case.method.reasons if each.cause == "undeclared_weights")


def _by_distance(match: Match) -> _Outcome:
    verdict, (reason,) = judge_match(match)
    return _Outcome(verdict, reason, is_against=match.to_retrained > match.tolerance)


def _by_ranks(case: FileCase, ranks: Ranks) -> _Outcome:
    runs, position = len(ranks.reference_scores), ranks.position
    place = {"runs": runs, "p": ranks.among_references}
    stands_out = ranks.among_references <= case.error_rate
    remembers = bool(position and position.value > max(0.5, -ndtri(_RARE) * position.error))
    # It takes less doubt about the recipe to withhold an accusation than to withhold a pass.
    is_strange = ranks.recipe <= (case.error_rate if stands_out else 1 / (runs + 1))
    if is_strange and not remembers and not case.has_recipe:
        return _Outcome("inconclusive", Reason(cause="other_recipe"))
    if stands_out:
        return _standing_out(case.criteria, ranks, place, remembers)
    if is_strange and not remembers:
        reason = Reason(cause="other_recipe", detail="receipt", figures={"odds": runs + 1})
        return _Outcome("inconclusive", reason)
    nearer = {"position": position.value} if position and position.value > 0.5 else None
    if nearer and remembers:
        return _Outcome("inconclusive", _like_original(nearer, "position"))
    if np.median(ranks.reference_scores) >= np.quantile(ranks.original_scores, case.error_rate):
        return _Outcome("inconclusive", Reason(cause="no_trace", detail="file"), is_against=False)
    figures = {"p_originals": ranks.among_originals}
    if ranks.among_originals > case.error_rate:
        return _Outcome("inconclusive", _like_original(figures), is_against=False)
    if nearer:
        return _Outcome("inconclusive", _like_original(nearer, "position"), is_against=False)
    reason = Reason(cause="nothing_detected", detail="file", figures=place | figures)
    return _Outcome("passed", reason, is_against=False)


def _like_original(figures: dict[str, float], detail: str = "") -> Reason:
    return Reason(cause="like_original", detail=detail, figures=figures)


def _standing_out(
    criteria: Criteria, ranks: Ranks, place: dict[str, float], remembers: bool
) -> _Outcome:
    """One honest model in N + 1 lies beyond all N references, but hardly one lies far beyond."""
    scores = np.array(ranks.reference_scores)
    if not (remembers or abs(ranks.score - scores.mean()) > predicted_reach(scores, _RARE / 2)):
        return _Outcome("inconclusive", Reason(cause="stands_out", figures=place))
    if ranks.epsilon_lower > criteria.epsilon:
        figures = place | {"epsilon": ranks.epsilon_lower}
        return _Outcome("failed", Reason(cause="exceeds_tolerance", detail="file", figures=figures))
    needed = references_needed(criteria.epsilon, criteria.delta, criteria.confidence)
    figures = place | {"needed": needed if needed > len(scores) else 2 * len(scores)}
    return _Outcome("inconclusive", Reason(cause="stands_out", detail="budget", figures=figures))

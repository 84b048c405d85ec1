"""The verdict that a replay gives a file. docs/replay.md has the argument."""

from collections.abc import Iterator, Sequence

from reports.findings import People, Reason, Replay, Verdict

NEAR = 1e-3
"""The largest relative difference, in any field, that may be rounding."""
MARGIN = 100
"""How many times further than the file a person's return must move a replay, to clear them."""


def judge_replay(
    replay: Replay, people: People, undeclared_weights: Sequence[str]
) -> tuple[Verdict, list[Reason]]:
    if failures := list(_failures(replay)):
        return "failed", failures
    reasons = list(obstacles(replay, undeclared_weights))
    if replay.outcome == "differs":
        reasons.append(Reason(cause="replay_differs"))
    if (
        replay.outcome == "near"
        and (left := people.untestable - replay.unknown_ids)
        and not reasons
    ):
        reasons.append(Reason(cause="replay_near", detail="hidden", figures={"people": left}))
    if replay.unknown_ids:
        detail = "" if reasons or replay.outcome != "equal" else "equal"
        figures = {"people": replay.unknown_ids}
        reasons.append(Reason(cause="unknown_ids", detail=detail, figures=figures))
    if reasons:
        return "inconclusive", reasons
    if people.cleared != people.requested:
        raise ValueError("nothing withholds the verdict, yet not everyone is cleared")
    if replay.outcome == "near":
        return "passed", [Reason(cause="replay_near", figures={"margin": MARGIN})]
    return "proven", [Reason(cause="replay_equal")]


def obstacles(replay: Replay, undeclared_weights: Sequence[str]) -> Iterator[Reason]:
    """Premises that do not hold, and content that was not compared. With any, nobody is cleared."""
    if undeclared_weights:
        yield Reason(cause="undeclared_weights", names=list(undeclared_weights))
    if replay.outcome == "blocked":
        yield Reason(cause="replay_premise", detail="blocked")
    elif replay.confinement == "none":
        yield Reason(cause="replay_premise", detail="unconfined")
    elif replay.confinement == "with_data":
        yield Reason(cause="replay_premise", detail="source")
    if replay.learns_from_rows is False:
        yield Reason(cause="replay_premise", detail="ignores_rows")
    if replay.own_columns:
        yield Reason(cause="replay_premise", detail="own_columns")
    if replay.unjudged:
        yield Reason(cause="unjudged_content", figures={"parts": replay.unjudged})


def _failures(replay: Replay) -> Iterator[Reason]:
    if replay.stored_rows:
        yield Reason(cause="stores_rows", detail="file", figures={"rows": replay.stored_rows})
    if replay.fitted_on_request:
        yield Reason(cause="fitted_on_request")
    if replay.outcome == "put_back":
        yield Reason(cause="replay_put_back", detail=replay.put_back or "")

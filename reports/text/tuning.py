"""What tuning found, and which method to use."""

from pydantic import JsonValue

from reports.findings import Findings, MethodFindings, Outcome, Trial, Tuning
from reports.text import formats
from reports.text.ranking import ALIKE_TIMES, SUPPORTED, candidates

OUTCOMES: dict[Outcome, str] = {
    "proven": "proof holds",
    "clean": "no memory showed",
    "unclear": "memory not ruled out",
    "remembers": "memory showed",
    "inaccurate": "too inaccurate",
    "unusable": "diverged or refused",
}


def tuned(findings: Findings) -> list[tuple[MethodFindings, Tuning]]:
    return [(method, method.tuning) for method in findings.methods if method.tuning]


def settings(tuning: Tuning) -> str:
    if tuning.no_trace:
        return "as given: the stand-ins left too faint a trace to tune by"
    return ", ".join(f"{k}={_value(v)}" for k, v in tuning.best.settings.items()) or "as given"


def _value(value: JsonValue) -> str:
    return formats.setting(value) if isinstance(value, float) else str(value)


def share(method: MethodFindings, findings: Findings) -> str:
    """Of retraining's time."""
    whole = findings.retrained.cost.seconds
    return f"{formats.estimate(100 * method.cost.seconds / whole, 0)}%" if whole else formats.ABSENT


def on_decoys(tuning: Tuning) -> str:
    if not (found := tuning.decoys):
        return "not tried"
    distance = found.memory_distance
    return OUTCOMES[found.outcome] + (f": {formats.interval(distance)}" if distance else "")


def front(tuning: Tuning) -> list[Trial]:
    """Cheapest first: the accurate trials that show less memory than every cheaper one."""
    measured = [
        (trial.cost or 0, trial.memory_distance, place)
        for place, trial in enumerate(tuning.trials)
        if trial.memory_distance is not None and trial.outcome != "inaccurate"
    ]
    found, least = [], float("inf")
    for _, memory, place in sorted(measured):
        if memory < least:
            found.append(tuning.trials[place])
            least = memory
    return found


def recommended(findings: Findings) -> MethodFindings | None:
    """The quickest that passed or is proven, if it clearly beats retraining. A proof wins a tie.

    A method that needs its own training cannot serve a model that exists.
    """
    limit = findings.retrained.cost.seconds / ALIKE_TIMES
    usable = [
        method
        for method in candidates(findings)
        if method.verdict in SUPPORTED
        and method.name != "retrain"
        and method.cost.training_seconds is None
        and method.cost.seconds < limit
    ]
    return min(
        usable,
        key=lambda m: m.cost.seconds / (ALIKE_TIMES if m.verdict == "proven" else 1),
        default=None,
    )


def recommendation(findings: Findings) -> str:
    own = [
        formats.quoted(method.name)
        for method in candidates(findings)
        if method.verdict in SUPPORTED and method.cost.training_seconds is not None
    ]
    others = f" {formats.listed(own, 'or')} would serve a model that it trained." if own else ""
    if not (method := recommended(findings)):
        return (
            "Retrain. No method for a model that is already trained both passed and was clearly "
            f"quicker.{others}"
        )
    verdict = "is proven" if method.verdict == "proven" else "passed, which is not a proof,"
    text = (
        f"For this request alone, {formats.quoted(method.name)}: it {verdict} at "
        f"{share(method, findings)} of retraining’s time."
    )
    if method.verdict != "proven":
        result = on_decoys(method.tuning) if method.tuning else "not tried"
        text += f" On mislabelled decoys, the hard case, its result was: {result}."
    return text + others

"""Plain explanations of results that surprise. Each is given only where the findings show it."""

import math

from reports.findings import Criteria, Findings, MethodFindings, ScoreFindings
from reports.text import formats, utility
from reports.text.ranking import candidates, has_cause, was_refuted
from reports.text.wording import names

THE_CONTROL = "“none” is the control: the model with no unlearning at all."

_SIMILAR = 0.05
_NEAR_CEILING = 0.9


def best_guess_rate(epsilon: float, delta: float) -> float:
    """How often at most an attacker guesses a fair coin from one model: (e^ε + δ)/(e^ε + 1)."""
    odds_against = math.exp(-epsilon)
    return (1 + delta * odds_against) / (1 + odds_against)


def epsilon(criteria: Criteria) -> str:
    rate = formats.upper_percent(best_guess_rate(criteria.epsilon, criteria.delta))
    return (
        "Toss a coin, hand an attacker either an unlearned model or one that never saw the data, "
        "and ask which it is. Guessing is right 50% of the time. If a method keeps ε within the "
        f"tolerance of {formats.setting(criteria.epsilon)}, no attacker is right more than "
        f"{rate} of the time. A test can show that ε is large. Only a proof can show that it is "
        "small."
    )


def control(findings: Findings | ScoreFindings) -> str:
    unchanged = findings.methods[0]
    outcome = (
        "It should fail, and did: the tests can see this data when nothing is removed."
        if was_refuted(unchanged)
        else "It was not shown to exceed the tolerance, so finding nothing in another method "
        "would mean little."
    )
    if unchanged.match:
        outcome = (
            "It should fail, and did: the request changes the outputs on the forgotten rows."
            if has_cause(unchanged, "matches_original")
            else "It was not told from retraining, so a match by another method would mean little."
        )
    return f"{THE_CONTROL} {outcome}"


def failed_despite_accuracy(findings: Findings) -> list[MethodFindings]:
    """Methods refuted although they work, and score like retraining on the forgotten rows."""
    target, before = findings.retrained.utility["forget"], findings.original.utility["forget"]
    if target is None or before is None:
        return []
    unit = 1 if findings.task.metric("forget").is_share else abs(target)
    similar = min(_SIMILAR * unit, abs(before - target) / 2)
    return [
        method
        for method in candidates(findings)
        if was_refuted(method)
        and not (method.diverged_runs or has_cause(method, "accuracy_loss"))
        and (own := method.utility["forget"]) is not None
        and abs(own - target) <= similar
    ]


def accuracy_misleads(findings: Findings) -> str | None:
    methods = failed_despite_accuracy(findings)
    if not methods:
        return None
    task, metric = findings.task, findings.task.metric("forget")
    ends = [
        utility.figure(metric, end(m.utility["forget"] or 0 for m in methods)) for end in (min, max)
    ]
    return (
        f"On the forgotten rows, {names(methods)} scored {' to '.join(dict.fromkeys(ends))}, "
        f"against retraining’s {utility.figure(metric, findings.retrained.utility['forget'])}, "
        f"and still failed. {utility.words(task).blind_spot}"
    )


def ceiling(findings: Findings) -> str | None:
    saturated = [
        method
        for method in candidates(findings)
        if method.epsilon_lower
        and method.epsilon_ceiling
        and method.epsilon_lower >= _NEAR_CEILING * method.epsilon_ceiling
    ]
    if not saturated:
        return None
    return (
        f"The lower bound is at or near the ceiling for {names(saturated)}. There it reflects the "
        "number of runs more than the method: the true ε may be far larger, and similar bounds "
        "do not mean similar methods."
    )


def remembers(method: MethodFindings) -> bool:
    return method.memory is not None and method.memory.epsilon_lower > 0


def may_only_reveal(method: MethodFindings) -> bool:
    """A memory test too small to show anything says nothing either way."""
    tested = method.memory is not None and method.memory.epsilon_ceiling > 0
    return tested and was_refuted(method) and not remembers(method)


def memory(findings: Findings) -> list[str]:
    sentences = []
    if found := [method for method in candidates(findings) if remembers(method)]:
        sentences.append(
            f"For {names(found)}, the evidence is that the model remembers the data: it differs "
            "even from models that never saw those rows and were given the same request."
        )
    if found := [method for method in candidates(findings) if may_only_reveal(method)]:
        sentences.append(
            f"For {names(found)}, no memory of the data was detected. It may be that the model "
            "only reveals the request: that unlearning was asked for. This does not show that the "
            "data is forgotten, and the verdict stands."
        )
    return sentences

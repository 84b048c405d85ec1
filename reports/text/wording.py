"""What each verdict says and what to do about it, for the PDF and the terminal alike."""

from collections.abc import Sequence

from reports.findings import (
    AnyFindings,
    Assessment,
    DecoyMethod,
    Findings,
    JudgedFindings,
    Match,
    MethodFindings,
    Reason,
    Reference,
    RequestSummary,
    Verdict,
)
from reports.text import formats, guessing, ledger_wording, utility
from reports.text.ranking import (
    SUPPORTED,
    candidates,
    front,
    has_cause,
    is_control,
    ranks,
    why_unranked,
)
from reports.text.reasons import brief
from reports.text.verdicts import VERDICTS

REFERENCES: dict[Reference, str] = {
    "empty_request": "retraining, then the method with an empty request",
    "retraining": "plain retraining",
}

MATCH_TITLES = "From retrained", "From original", "Same up to"

EARLIER_RULES = (
    "This verdict is shown as it was issued, under procedure 1. That procedure could pass or prove "
    "a model that remembers. Run the audit again before relying on it."
)
_MATCHED = "{} passed: the outputs match retraining’s. That is not a proof."

_LONGEST_LIST = 40
_LONGEST_NAME = 100


def names(methods: Sequence[MethodFindings], conjunction: str = "and") -> str:
    return formats.listed([formats.quoted(method.name) for method in methods], conjunction)


def by_verdict(findings: Findings) -> dict[Verdict, list[MethodFindings]]:
    groups = {v: [m for m in candidates(findings) if m.verdict == v] for v in VERDICTS}
    return {verdict: group for verdict, group in groups.items() if group}


def _names_or(methods: Sequence[MethodFindings], shorter: str, conjunction: str = "and") -> str:
    spelled_out = names(methods, conjunction)
    longest = _LONGEST_NAME if len(methods) == 1 else _LONGEST_LIST
    return spelled_out if len(spelled_out) <= longest else shorter


def names_or_count(methods: Sequence[MethodFindings]) -> str:
    return _names_or(methods, formats.counted(len(methods), "method"))


def _outcome(verdict: Verdict, group: Sequence[MethodFindings]) -> str:
    matched = [method.match is not None for method in group]
    if verdict != "passed" or not any(matched):
        return VERDICTS[verdict].outcome
    return _MATCHED if all(matched) else "{} passed these tests. That is not a proof."


def headlines(findings: Findings) -> list[str]:
    sentences = [
        _outcome(verdict, group).format(names_or_count(group))
        for verdict, group in by_verdict(findings).items()
    ]
    return sentences or ["Only the control was run. No unlearning method was tested."]


def next_steps(findings: Findings) -> list[str]:
    groups = by_verdict(findings)
    steps = [
        VERDICTS[verdict].step.format(_names_or(group, f"a method marked {verdict}", "or"))
        for verdict, group in groups.items()
    ]
    if not groups.keys() & {"proven", "passed"}:
        steps.append(
            "This report supports no method. Retrain without these rows, or test another method."
        )
    return steps


def with_role(name: str, method: Assessment | DecoyMethod) -> str:
    return f"{name} ({role(method)})" if role(method) else name


def role(method: Assessment | DecoyMethod) -> str:
    """What must be said wherever the method's name stands beside a result."""
    labels = {"control": is_control(method), "stopped early": method.stopped_early}
    return ", ".join(label for label, applies in labels.items() if applies)


def texts(found: Sequence[Reason]) -> str:
    return " ".join(reason.text for reason in found)


def reasons(method: Assessment) -> str:
    """The engine's reasons, and what a reader of the verdict alone would miss."""
    sentences = [texts(method.reasons)]
    if differs_from_retraining(method):
        plain = formats.lower(method.epsilon_against_retraining)
        sentences.append(
            f"Its models can be told from plainly retrained ones (ε ≥ {plain}), which are not the "
            "reference of this verdict."
        )
    if method.diverged_runs and not has_cause(method, "diverged"):
        sentences.append(f"{method.diverged_runs:,} of its {method.runs:,} runs diverged.")
    proof = method.epsilon_proven
    if method.verdict == "proven" and proof is not None and (method.epsilon_lower or 0) > proof:
        sentences.append(
            "The measured bound is above the proven ε. Chance does that now and then; if it "
            "recurs with another seed, doubt the proof or its implementation."
        )
    return " ".join(sentences)


def causes(method: MethodFindings) -> str:
    """The reasons in a few words that many methods can share."""
    phrases = [brief(reason.cause) for reason in method.reasons]
    if differs_from_retraining(method):
        phrases.append("differs from plain retraining, which is not its reference")
    return "; ".join(dict.fromkeys(phrases))


def differs_from_retraining(method: Assessment) -> bool:
    """Whether a verdict other than failed hides a larger bound against plain retraining."""
    plain, deciding = method.epsilon_against_retraining or 0, method.epsilon_lower or 0
    return method.verdict != "failed" and plain > deciding


def proven(method: Assessment) -> str:
    """The upper bound that is set against the measured one."""
    claim, refuted = method.claim, has_cause(method, "exceeds_claim")
    if method.epsilon_proven is not None:
        return formats.upper(method.epsilon_proven) + (" (refuted)" if refuted else "")
    if claim and claim.declared:
        return f"{formats.upper(claim.epsilon)} ({'refuted' if refuted else 'declared'})"
    return formats.ABSENT


def guarantee(method: Assessment) -> str:
    if method.epsilon_proven is None:
        return (
            "none for this reference and δ"
            if method.claim and not method.claim.declared
            else "none"
        )
    return f"ε {'≤' if method.epsilon_proven else '='} {proven(method)}"


def seconds(method: MethodFindings) -> str:
    mean, fastest, slowest = map(
        formats.measurement, (method.cost.seconds, *method.cost.seconds_range)
    )
    return mean if fastest == slowest else f"{mean} ({fastest} to {slowest})"


def trade_off(findings: Findings) -> str:
    best = [method for method in findings.methods if method.name in front(findings)]
    return (
        f"On the trade-off front: {names(best)}. Each of the others is clearly beaten in verdict, "
        f"memory, {utility.words(findings.task).noun} or time by one that is clearly worse in none."
    )


def distance(method: Assessment) -> str:
    return formats.interval(method.distance) if method.distance else formats.ABSENT


def memory_distance(method: Assessment) -> str:
    return formats.interval(method.memory_distance) if method.memory_distance else formats.ABSENT


def exposed(method: Assessment) -> str:
    found = method.exposure
    return f"{found.exposed:,} of {found.people:,}" if found else formats.ABSENT


def rank(method: MethodFindings, findings: Findings) -> str:
    return why_unranked(method) or str(ranks(findings).get(method.name, "no rival"))


def leaders(findings: Findings) -> str:
    """Names a method only against rivals, and only as far as the intervals separate them."""
    if not (ranked := ranks(findings)):
        return "No method is named first, because fewer than two can be ranked."
    top = min(each.best for each in ranked.values())
    first = [m for m in findings.methods if m.name in ranked and ranked[m.name].best == top]
    outcome = "tie for first" if len(first) > 1 else "comes first"
    caveat = "" if first[0].verdict in SUPPORTED else " Coming first is not a pass."
    return (
        f"Of the {len(ranked)} ranked methods, {names_or_count(first)} {outcome}, by verdict, "
        f"then memory, {utility.words(findings.task).noun} and time.{caveat}"
    )


def match_figures(match: Match) -> list[str]:
    """Under `MATCH_TITLES`."""
    distances = match.to_retrained, match.to_original, match.tolerance
    return [formats.estimate(each, 3) for each in distances]


def request_remarks(asked: RequestSummary) -> list[str]:
    """What the request, or the data, holds that the test does not speak for."""
    unit = ("row", "rows") if asked.people is None else ("person", "people")
    remarks = [
        (
            asked.not_found,
            ("requested id", "requested ids"),
            "Not found in the data, so not tested",
        ),
        (asked.only_held_out, unit, "Only in the test set, so never learnt and not tested"),
        (
            asked.copies,
            ("retained row", "retained rows"),
            "Copies of forgotten rows, from which every model still learns",
        ),
        (
            asked.deleted_earlier,
            ("row", "rows"),
            "Deleted earlier, so not trained on or attacked here; only a certified file, or the "
            "models of your own method, are searched for them",
        ),
        (asked.deleted_not_found, ("id", "ids"), "Deleted earlier, and not found in the data"),
    ]
    return [f"{text}: {formats.counted(count, *noun)}." for count, noun, text in remarks if count]


def premises(findings: AnyFindings, *, for_operator: bool = True) -> list[tuple[str, str]]:
    """What a reader must know before the verdict, each under its opening words."""
    found = []
    if findings.provenance.procedure == 1:
        found.append(("Earlier rules.", EARLIER_RULES))
    if for_operator and findings.provenance.ledger:
        found += ledger_wording.premises(findings.provenance.ledger, findings.kind == "replay")
    remark = for_operator and isinstance(findings, Findings) and guessing.barely_better(findings)
    if remark:
        found.append(("Barely better than guessing.", remark))
    weights = findings.starting_weights
    if weights and weights.files:
        files = (f"{formats.quoted(n)} (SHA-256 {h[:12]}…)" for n, h in weights.files.items())
        text = (
            f"Every model starts from {formats.listed(list(files))}. The operator declares that "
            "these weights never saw the requested people. The audit cannot check that."
        )
        found.append(("Declared starting weights.", text))
    if weights and weights.fixed:
        fixed = formats.listed([formats.quoted(name) for name in weights.fixed])
        text = f"The operator declares that {fixed}, alike in every model, came from no data."
        found.append(("Declared fixed weights.", text))
    return found


def criteria(findings: JudgedFindings) -> str:
    chosen = findings.criteria
    return (
        f"ε = {formats.setting(chosen.epsilon)} at δ = {formats.setting(chosen.delta)}, "
        f"{formats.setting_percent(chosen.confidence)} confidence"
    )


def weights_were_attacked(findings: Findings) -> bool:
    """A threat model counts as covered only if some attack made use of it."""
    families = {attack.family for m in findings.methods for attack in m.attacks}
    return findings.criteria.threat_model == "weights" and bool(families & {"weights", "recovery"})


def attacker(findings: Findings) -> str:
    if weights_were_attacked(findings):
        return "knows the data, holds a model’s weights and can query it"
    output = utility.words(findings.task).output
    return f"knows the data and can read a model’s {output}, but not its weights"

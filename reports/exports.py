"""The comparison of methods as CSV, for a spreadsheet, and as LaTeX, for a paper; and
the tuned settings as TOML.
"""

import csv
import io

import tomlkit

from reports.findings import Findings, Interval, MethodFindings
from reports.text import formats, tuning, utility, wording
from reports.text.ranking import front

_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")

_LATEX = str.maketrans(
    {character: f"\\{character}" for character in "&%$#_{}"}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}", "[": "{[}", "*": "{*}"}
    | {"−": "$-$", "–": "--"}
)


def inert(text: str) -> str:
    """With an apostrophe in front where a spreadsheet would run the text as a formula."""
    return f"'{text}" if text.startswith(_FORMULA_STARTS) else text


def comparison_csv(findings: Findings) -> bytes:
    """Unrounded; a blank cell is a figure that does not exist."""
    rows = [_record(method, findings) for method in findings.methods]
    text = io.StringIO()
    writer = csv.DictWriter(text, list(rows[0]))
    writer.writeheader()
    writer.writerows(rows)
    return text.getvalue().encode()


def _record(method: MethodFindings, findings: Findings) -> dict[str, object]:
    plain = "verdict", "reference", "runs", "stopped_early", "diverged_runs"
    bounds = "epsilon_lower", "epsilon_ceiling", "epsilon_proven"
    claim, (fastest, slowest) = method.claim, method.cost.seconds_range
    return {
        "method": inert(method.name),
        **{name: getattr(method, name) for name in (*plain, *bounds)},
        "epsilon_declared": claim.epsilon if claim and claim.declared else None,
        "epsilon_lower_against_retraining": method.epsilon_against_retraining,
        **_spread("distance", method.distance),
        **_utility(method),
        **_spread("seconds", Interval(value=method.cost.seconds, low=fastest, high=slowest)),
        "training_seconds": method.cost.training_seconds,
        "rank": wording.rank(method, findings).replace("–", " to "),  # 1–2 would become a date.
        "on_front": method.name in front(findings),
        **_spread("memory_distance", method.memory_distance),
    }


def _utility(method: MethodFindings) -> dict[str, float | None]:
    """A classifier's columns are named for accuracy, as in its findings."""
    forget, gated = (
        ("forget_accuracy", "retained_accuracy")
        if method.accuracy
        else ("forget_utility", "gated_utility")
    )
    return {forget: method.utility["forget"], **_spread(gated, method.gated_utility)}


def _spread(name: str, interval: Interval | None) -> dict[str, float | None]:
    ends = (interval.value, interval.low, interval.high) if interval else (None,) * 3
    return dict(zip((name, f"{name}_low", f"{name}_high"), ends, strict=True))


def tuned_toml(findings: Findings) -> bytes:
    """Empty if nothing was tuned."""
    if not (tuned := tuning.tuned(findings)):
        return b""
    methods = {method.name: found.best.settings for method, found in tuned}
    content = tomlkit.dumps({"request_sha256": tuned[0][1].request_sha256, "methods": methods})
    return f"# For --tuned of train, unlearn and certify, with this request.\n{content}".encode()


def comparison_latex(findings: Findings) -> bytes:
    """A `tabular` for the booktabs package."""
    gate = utility.gate_title(findings.task).translate(_LATEX)
    titles = r"$\varepsilon \geq$", r"$\varepsilon \leq$", "Memory", "Distance", gate, "Seconds"
    header = " & ".join(["Method", "Verdict", *titles, "Rank"])
    rows = [
        " & ".join(formats.escaped(cell).translate(_LATEX) for cell in _cells(method, findings))
        for method in findings.methods
    ]
    lines = [r"\begin{tabular}{llrrrrrrl}", r"\toprule", rf"{header} \\", r"\midrule"]
    lines += [*(rf"{row} \\" for row in rows), r"\bottomrule", r"\end{tabular}", ""]
    return "\n".join(lines).encode()


def _cells(method: MethodFindings, findings: Findings) -> list[str]:
    return [
        wording.with_role(method.name, method),
        method.verdict,
        formats.lower(method.epsilon_lower),
        wording.proven(method),
        wording.memory_distance(method),
        wording.distance(method),
        utility.gated(findings.task, method.gated_utility),
        wording.seconds(method),
        wording.rank(method, findings),
    ]

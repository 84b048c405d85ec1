"""What the paper never asked: can a pruned model be told from a retrained one?"""

from pathlib import Path

import audit
from attacks import ATTACKS, PRIORS
from audit.bounds.betting import lower_bound
from audit.verdicts.evidence import Evidence, StoredScores, arrays
from reports.file_names import EVIDENCE
from reports.text import formats

RUNS = 32
SEEN_BY = {
    "outputs": ("membership", "distribution"),
    "weights": ("weights",),
    "recovery": ("recovery",),
}


def verdicts(data: dict, recipe: dict, out: Path, workers: int | None) -> list[dict]:
    fine_tuning = {"rounds": recipe["federated"]["rounds"] // 4}
    methods = {
        "pruning": fine_tuning,
        "random pruning": fine_tuning | {"method": "pruning", "selection": "random"},
        "finetune": fine_tuning,
    }
    settings = {
        "data": data,
        "forget": {"classes": [9]},
        "learner": recipe,
        "audit": {"methods": list(methods), "runs": RUNS, "threat_model": "weights"},
        "methods": methods,
    }
    findings = audit.run(settings, out, workers=workers, progress=True)
    evidence = Evidence.model_validate_json((out / EVIDENCE).read_bytes())
    rows = [
        {"method": "retrained", "retained": f"{findings.retrained.accuracy.retained_classes:.1%}"}
    ]
    for method, scores in zip(findings.methods, evidence.methods, strict=True):
        rows.append(
            {
                "method": method.name,
                "retained": f"{method.accuracy.retained_classes:.1%}",
                "forgotten": f"{method.accuracy.forgotten_classes:.1%}",
                "verdict": method.verdict,
                "ε ≥": method.epsilon_lower,
                "ceiling": method.epsilon_ceiling,
                **{
                    name: _bound(scores.against_reference, kinds) for name, kinds in SEEN_BY.items()
                },
                "memory": method.memory and method.memory.epsilon_lower,
                "distance": method.distance and formats.interval(method.distance),
            }
        )
    return rows


def _bound(scores: StoredScores, families: tuple[str, ...]) -> float:
    seeing = {name for name, attack in ATTACKS.items() if attack.family in families}
    seeing.discard("divergence")  # It reads all three.
    chosen = {name: odds for name, odds in arrays(scores).items() if name in seeing}
    return lower_bound(chosen, 1e-5, 0.95, PRIORS).epsilon_lower

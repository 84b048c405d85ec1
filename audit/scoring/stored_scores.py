"""Every attack's scores, in the form in which the evidence holds them."""

from attacks import Outputs
from audit.scoring.model_outputs import aligned
from audit.scoring.prequential import score_pairs


def attack_scores(*worlds: Outputs) -> dict[str, list[tuple[float, float]]]:
    """Of unlearned models and their references, then perhaps of the originals and retrained."""
    scores = score_pairs(*aligned(list(worlds)))
    return {name: list(map(tuple, odds.tolist())) for name, odds in scores.items()}

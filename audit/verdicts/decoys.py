"""The verdict from the decoys of one training run: failed or inconclusive, never passed."""

from audit.bounds.bound import Bound
from audit.scoring.one_run import bound_from
from reports.findings import Band, CoinEvidence, Criteria, DecoyMethod, Reason


def judge_decoys(
    name: str, evidence: CoinEvidence, bands: list[Band], pool: int, criteria: Criteria
) -> DecoyMethod:
    bound = bound_from(evidence, pool, criteria)
    return DecoyMethod(
        name=name,
        verdict="failed" if bound.epsilon_lower > criteria.epsilon else "inconclusive",
        reasons=[_reason(bound, criteria.epsilon)],
        epsilon_lower=bound.epsilon_lower,
        epsilon_ceiling=bound.epsilon_ceiling,
        bands=bands,
        evidence=evidence,
    )


def _reason(bound: Bound, tolerance: float) -> Reason:
    if bound.epsilon_lower == 0:
        return Reason(cause="decoys_only")
    return Reason(
        cause="exceeds_tolerance" if bound.epsilon_lower > tolerance else "small_difference",
        detail="decoys",
        figures={"epsilon": bound.epsilon_lower, "tolerance": tolerance},
    )

"""How often the whole pipeline, with every attack on, overshoots a known ε.

python -m benchmarks.validity [--audits 1000] [--pairs 32] [--case TEXT]
"""

import argparse
import math

import numpy as np
from scipy.stats import binom

from attacks import PRIORS
from audit.bounds.advantage import advantage
from audit.bounds.betting import lower_bound
from audit.scoring.one_run import coin_bound
from audit.scoring.prequential import score_pairs
from benchmarks.mechanisms import COIN_MECHANISMS, MECHANISMS, CoinMechanism, Mechanism

CONFIDENCE = 0.95
PASSING_ADVANTAGE = (math.e - 1) / (math.e + 1)


def audit_pairs(mechanism: Mechanism, seed: int, pairs: int) -> tuple[float, bool]:
    """The bound of an auditor who stops at the best moment, and whether it would pass at ε = 1."""
    scores = score_pairs(*mechanism.groups(seed, pairs))
    prefixes = (
        {name: odds[:stop] for name, odds in scores.items()} for stop in range(pairs, 0, -4)
    )
    bound = max(
        lower_bound(it, mechanism.delta, CONFIDENCE, PRIORS).epsilon_lower for it in prefixes
    )
    largest = max(advantage(odds, CONFIDENCE)[1] for odds in scores.values())
    return bound, bound == 0 and largest < PASSING_ADVANTAGE


def audit_coins(mechanism: CoinMechanism, seed: int, runs: int) -> float:
    """Of the later half of the runs, with the first half as shadows in every other audit."""
    scores, coins = mechanism.runs(seed, runs)
    shadows = runs // 2 * (seed % 2)
    return coin_bound(scores, coins, mechanism.delta, CONFIDENCE, shadows).epsilon_lower


def allowed_overshoots(audits: int) -> int:
    """What a bound that errs in exactly 5% of audits exceeds once in 10,000 benchmarks."""
    return int(binom.isf(1e-4, audits, 1 - CONFIDENCE))


def _report(name: str, epsilon: float, bounds: np.ndarray, passed: str) -> bool:
    over = bounds > epsilon
    row = name, f"{epsilon:.2f}", f"{bounds.mean():.2f}", f"{over.mean():.1%}", passed
    print("|", " | ".join(row), "|", flush=True)
    return over.sum() <= allowed_overshoots(len(bounds))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--audits", type=int, default=1000)
    parser.add_argument("--pairs", type=int, default=32)
    parser.add_argument("--coin-runs", type=int, default=12)
    parser.add_argument("--case", default="", help="only the cases whose name contains this")
    options = parser.parse_args()
    print("| Case | True ε | Mean bound | Overshoots | Would pass |\n|---|---|---|---|---|")
    valid = []
    for index, (name, mechanism) in enumerate((MECHANISMS | COIN_MECHANISMS).items()):
        if options.case not in name:
            continue
        seeds = range(10**6 * (index + 1), 10**6 * (index + 1) + options.audits)
        if isinstance(mechanism, Mechanism):
            bounds, passed = np.array([audit_pairs(mechanism, s, options.pairs) for s in seeds]).T
            valid.append(_report(name, mechanism.epsilon, bounds, f"{passed.mean():.1%}"))
        else:
            bounds = np.array([audit_coins(mechanism, seed, options.coin_runs) for seed in seeds])
            valid.append(_report(f"Coin audit: {name}", mechanism.epsilon, bounds, ""))
    raise SystemExit(0 if all(valid) else "A bound overshot more often than its confidence allows.")


if __name__ == "__main__":
    main()

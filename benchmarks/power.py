"""Mean lower bounds on real and simulated leaks, beside those of other auditors.

python -m benchmarks.power peer --peer-python PYTHON [--source FILE --label COLUMN]
python -m benchmarks.power coins --their-code SCRIPT [--source FILE --label COLUMN]
python -m benchmarks.power leaks

PYTHON is an interpreter with `jax-privacy` installed. SCRIPT is the file
`certified_unlearning_noisy_finetuning/cum_runs_eps_lab.py` of
Sahasrajit123/audit-unlearning-code on GitHub. docs/bounds.md explains the tables.
"""

import argparse
import json
import runpy
import subprocess
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from attacks import ATTACKS, PRIORS, Outputs, views
from attacks.calibration import log_odds
from audit.api.arrays import compare_scores
from audit.bounds.betting import lower_bound
from audit.scoring.one_run import coin_bound, guess_coins
from audit.scoring.prequential import score_pairs, shared_features
from benchmarks.guess_count import published_bound, tightened_bound
from benchmarks.mechanisms import LEAKS, leak
from benchmarks.trained_outputs import Workshop

DELTA, CONFIDENCE = 1e-5, 0.95
ATTACK = "residue"
TRAINED_PAIRS = 256
TRAINING_SHARES = (1 / 2, 1 / 4, 1 / 8)
SHADOWS, COIN_RUNS, TRAINED_COIN_RUNS = 50, 10, 96
GUESS_COUNTS = (2, 5, 10, 15, 20, 25, 30, 40, 60)


def against_peer(workshop: Workshop, audits: int, python: str):
    """Each audit draws its pairs from the trained ones; every auditor gets the same draw."""
    worlds, generator = workshop.worlds(TRAINED_PAIRS), np.random.default_rng(workshop.seed)
    for method, pair in worlds.items():
        draws = [_draw((*pair, *worlds["none"]), generator) for _ in range(audits)]
        scored = [score_pairs(*(group[:64] for group in groups)) for groups in draws]
        row = {"method": method}
        for name, chosen in {"all attacks": list(scored[0]), "same attack": [ATTACK]}.items():
            subsets = ({attack: scores[attack] for attack in chosen} for scores in scored)
            bounds = [
                lower_bound(scores, DELTA, CONFIDENCE, PRIORS).epsilon_lower for scores in subsets
            ]
            row[f"ours at 64, {name}"] = _mean(bounds)
        for pairs in (64, 128):
            found = {share: _peer(draws, pairs, share, python) for share in TRAINING_SHARES}
            stock = found[1 / 2].filter(regex="Bonferroni|Split|log-odds 0")
            row[f"peer at {pairs}"] = _best(stock)
            row[f"tuned peer at {pairs}"] = _best(pd.concat(found, axis=1))
        yield row


def _draw(groups, generator):
    with_data, without = (generator.permutation(TRAINED_PAIRS)[:128] for _ in range(2))
    return [
        Outputs({name: array[rows] for name, array in group.arrays.items()}, group.labels)
        for group, rows in zip(groups, (with_data, without) * 2, strict=True)
    ]


def _peer(draws, pairs: int, share: float, python: str) -> pd.DataFrame:
    """[audits, estimators], with the attack fitted on a share of the pairs, tried on the rest."""
    audits, learned = [], int(share * pairs)
    for groups in draws:
        ((_, features),) = shared_features({ATTACK: ATTACKS[ATTACK]}, *groups)
        history = features.history(learned)
        fit = ATTACKS[ATTACK].fit(history)
        statistics = fit.statistic(history.standardise(features.pairs[:, learned:pairs]))
        odds = log_odds(statistics, fit.held_out)
        # Where our calibration gives up, the peer still gets the ranking.
        unlearned, reference = (odds if odds.any() else statistics).tolist()
        levels = {"delta": DELTA, "significance": 1 - CONFIDENCE, "quick": share < 1 / 2}
        audits.append({"unlearned": unlearned, "reference": reference, **levels})
    command = [python, Path(__file__).with_name("peer.py")]
    answer = subprocess.check_output(command, input=json.dumps(audits), text=True)
    return pd.DataFrame(json.loads(answer))


def against_guess_counts(workshop: Workshop, audits: int, their_code: str):
    """All auditors get the same runs and the same log-odds; ratios are at the δ = 0 they need."""
    outputs, all_coins = workshop.coin_runs(TRAINED_COIN_RUNS)
    generator, theirs = np.random.default_rng(workshop.seed), runpy.run_path(their_code)
    rivals = {
        f"published {name}": partial(published_bound, theirs[f"compute_{name}_v_test_epsilon_lb"])
        for name in ("avg", "median")
    } | {"tightened": tightened_bound}
    for method, group in outputs.items():
        margins = views.scores.required(group, "forget")
        draws = (generator.permutation(len(margins))[: SHADOWS + COIN_RUNS] for _ in range(audits))
        found = pd.DataFrame([_coin_bounds(margins[it], all_coins[it], rivals) for it in draws])
        row = {name: _mean(found[name]) for name in found if "guesses" not in name}
        for kind in ("published", "tightened"):
            best = found.filter(like=kind).mean().max()
            ratio = found["10 runs, δ = 0"].mean() / best if best else np.inf
            row[kind] = f"{best:.2f} ({ratio:.2f}×)"
        yield {"method": method, **row}


def _coin_bounds(scores, coins, rivals) -> dict[str, float]:
    def ours(runs: int, delta: float, shadows: int = SHADOWS) -> float:
        rows = slice(shadows + runs)
        return coin_bound(scores[rows], coins[rows], delta, CONFIDENCE, shadows).epsilon_lower

    odds = np.concatenate(list(guess_coins(scores, coins, SHADOWS)))
    theirs = {
        f"{name}, {count} guesses": rival(odds, coins[SHADOWS:], count, CONFIDENCE)
        for name, rival in rivals.items()
        for count in GUESS_COUNTS
    }
    return theirs | {
        "1 run, no shadows": ours(1, DELTA, shadows=0),
        "1 run": ours(1, DELTA),
        "10 runs": ours(COIN_RUNS, DELTA),
        "10 runs, δ = 0": ours(COIN_RUNS, 0),
    }


def simulated_leaks(audits: int, seed: int):
    for name in LEAKS:
        seeds = range(10**6 * (seed + 1), 10**6 * (seed + 1) + audits)
        bounds = np.array([compare_scores(*leak(name, each, 128)).epsilon_lower for each in seeds])
        yield {"leak": name, "bound": _mean(bounds), "ε = 1 refuted": f"{np.mean(bounds > 1):.0%}"}


def _mean(bounds) -> str:
    return f"{np.mean(bounds):.2f}"


def _best(bounds: pd.DataFrame) -> str:
    """The column with the highest mean, chosen in hindsight."""
    return _mean(bounds[bounds.mean().idxmax()])


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("table", choices=["peer", "coins", "leaks"])
    parser.add_argument("--peer-python")
    parser.add_argument("--their-code")
    parser.add_argument("--source", default="digits", help="as data.source in an audit file")
    parser.add_argument("--label")
    parser.add_argument("--audits", type=int, default=30)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    if options.table == "peer" and not options.peer_python:
        parser.error("the peer table needs --peer-python")
    if options.table == "coins" and not options.their_code:
        parser.error("the coins table needs --their-code")
    if options.table == "leaks":
        rows = simulated_leaks(options.audits, options.seed)
    else:
        workshop = Workshop.open(options.source, options.label, options.seed)
        if options.table == "peer":
            rows = against_peer(workshop, options.audits, options.peer_python)
        else:
            rows = against_guess_counts(workshop, options.audits, options.their_code)
    for index, row in enumerate(rows):
        if index == 0:
            print("|", " | ".join(row), "|\n" + "|---" * len(row) + "|")
        print("|", " | ".join(row.values()), "|", flush=True)


if __name__ == "__main__":
    main()

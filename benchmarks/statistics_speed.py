"""Time and peak memory of all statistics on simulated logits.

python -m benchmarks.statistics_speed [--pairs 512] [--records 5000] [--classes 10]
"""

import argparse
import resource
import time

import numpy as np

from attacks import Outputs
from audit.metrics.diagnostics import diagnose, finite_margins
from audit.metrics.distance import distance_from_retraining
from audit.metrics.exposure import exposure
from audit.metrics.neurips import forgetting_quality
from audit.scoring import describe
from audit.scoring.prequential import score_pairs

LEVELS = 1e-5, 0.95
OTHER_RECORDS = 500


def simulate(models: int, records: int, classes: int, residue: float, seed: int) -> Outputs:
    generator = np.random.default_rng(seed)
    sizes = {"forget": records, "retain": OTHER_RECORDS, "test": OTHER_RECORDS}
    labels = {name: np.arange(size) % classes for name, size in sizes.items()}
    arrays = {}
    for name, size in sizes.items():
        arrays[name] = generator.standard_normal((models, size, classes), np.float32)
        lift = 4 + (name == "forget") * residue * (np.arange(size) % 10 == 0)
        arrays[name][:, np.arange(size), labels[name]] += lift
    return Outputs(arrays, labels)


def timed(name, function, *arguments):
    start = time.perf_counter()
    result = function(*arguments)
    print(f"{name:<44}{time.perf_counter() - start:8.2f} s", flush=True)
    return result


def everything(unlearned: Outputs, retrained: Outputs, original: Outputs) -> None:
    scores = timed("  attacks", score_pairs, unlearned, retrained, original, retrained)
    bounds = describe.describe_bound, describe.describe_attacks
    others = describe.gaussian_estimate, describe.clopper_pearson
    timed("  bounds", lambda: [each(scores, *LEVELS) for each in (*bounds, *others)])
    timed("  distance", distance_from_retraining, unlearned, retrained, original, LEVELS[1])
    timed("  diagnostics", diagnose, unlearned, retrained, original, LEVELS[1])
    people = np.arange(len(unlearned.labels["forget"]))
    timed("  exposure, one person per record", exposure, unlearned, retrained, people, *LEVELS)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pairs", type=int, default=512)
    parser.add_argument("--records", type=int, default=5000)
    parser.add_argument("--classes", type=int, default=10)
    options = parser.parse_args()
    shape = options.pairs, options.records, options.classes
    groups = [simulate(*shape, residue, seed) for seed, residue in enumerate((0.5, 0, 2))]
    timed("all statistics", everything, *groups)
    margins = finite_margins("forget", *groups[:2])
    start = time.perf_counter()
    forgetting_quality(*margins)
    milliseconds = 1000 * (time.perf_counter() - start) / options.records
    print(f"{'NeurIPS score, per record':<44}{milliseconds:8.2f} ms")
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20  # Linux counts in KiB
    print(f"{'peak memory, inputs included':<44}{peak:8.2f} GiB")


if __name__ == "__main__":
    main()

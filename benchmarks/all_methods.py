"""Every method that can serve a request for 30 random rows, on several data sets.

    python -m benchmarks.all_methods --out DIR [--bank bank.csv] [--fashion-mnist FOLDER]

Prints one Markdown table. Resumable: finished runs are in the cache.
"""

import argparse
from pathlib import Path

import numpy as np

import audit
from audit.config.settings import DataSettings
from audit.data.load import read_source
from reports.findings import Findings, MethodFindings
from reports.text import formats, wording
from unlearners import METHODS

RUNS, IMAGES = 32, 2_000


def compare(data: dict, out: Path, workers: int | None, **learner: float) -> Findings:
    settings = {
        "data": data,
        "forget": {"random": 30},
        "learner": learner,
        "audit": {"methods": [name for name in METHODS if name != "pruning"], "runs": RUNS},
        "methods": {"newton": {"network": "logistic"}},
    }
    return audit.run(settings, out, workers=workers, progress=True)


def fashion_slice(folder: Path, out: Path) -> Path:
    """The first images, averaged down to 14 × 14."""
    data = read_source(DataSettings(source="fashion_mnist", folder=folder), Path.cwd())
    images = data.inputs[:IMAGES].reshape(-1, 14, 2, 14, 2).mean(axis=(2, 4))
    np.savez(out / "fashion_mnist.npz", x=images, y=data.targets[:IMAGES])
    return out / "fashion_mnist.npz"


def cell(method: MethodFindings) -> str:
    upper = "" if method.epsilon_proven is None else f" to {wording.proven(method)}"
    distance = formats.estimate(method.distance.value) if method.distance else formats.ABSENT
    accuracy = formats.percent(method.retained_accuracy.value)
    return f"{method.verdict}; {formats.lower(method.epsilon_lower)}{upper}; {distance}; {accuracy}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--out", type=Path, required=True)
    parser.add_argument("--bank", type=Path, help="UCI Bank Marketing's bank.csv")
    parser.add_argument("--fashion-mnist", type=Path, help="torchvision's folder")
    parser.add_argument("--workers", type=int)
    arguments = parser.parse_args()
    out, workers = arguments.out, arguments.workers
    found = {"Digits": compare({"source": "digits"}, out / "digits", workers)}
    if arguments.bank:
        data = {"source": arguments.bank, "label": "y"}
        found["Bank Marketing"] = compare(data, out / "bank", workers, epochs=15)
    if arguments.fashion_mnist:
        data = {"source": fashion_slice(arguments.fashion_mnist, out)}
        found["Fashion-MNIST"] = compare(
            data, out / "fashion", workers, epochs=15, learning_rate=0.05
        )
    print(f"| Method | {' | '.join(found)} |\n|---|{'---|' * len(found)}")
    for methods in zip(*(findings.methods for findings in found.values()), strict=True):
        print(f"| `{methods[0].name}` | {' | '.join(map(cell, methods))} |")


if __name__ == "__main__":
    main()

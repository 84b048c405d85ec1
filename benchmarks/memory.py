"""Peak memory on made-up data that is too large to hold.

    python -m benchmarks.memory images     # 100,000 images of 224 × 224: plan, then training steps
    python -m benchmarks.memory classes    # 1,000 classes, 20,000 forgotten rows, 16 runs

Everything runs in this one process, whose peak resident memory is the figure.
"""

import argparse
import os
import resource
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from PIL import Image

import audit
from audit.engine.session import open_plan
from unlearners import Run, complete
from unlearners.training.batches import Batches
from unlearners.training.phase import Phase

_DISTINCT_IMAGES, _STEPS = 20, 10
_CLASSES, _FORGOTTEN, _ROWS, _FEATURES = 1000, 20_000, 60_000, 32


def images(folder: Path, count: int) -> None:
    """A folder of hard links to a few JPEG files, and our CNN."""
    rng = np.random.default_rng(0)
    for number in range(count):
        kind = number % _DISTINCT_IMAGES
        source, place = folder / f"{kind}.jpg", folder / "images" / str(kind % 10)
        if number == kind:
            place.mkdir(parents=True, exist_ok=True)
            Image.fromarray(rng.integers(0, 256, (7, 7, 3), np.uint8)).resize((224, 224)).save(
                source
            )
        os.link(source, place / f"{number}.jpg")
    settings = {
        "data": {"source": folder / "images"},
        "forget": {"random": 100},
        "learner": {"network": "cnn", "epochs": 1},
        "audit": {"methods": ["retrain"], "device": "cpu"},
    }
    _show("plan", audit.plan(settings, workers=1).resources)
    setup = open_plan(settings).setup
    model = setup.learner.build(setup.train, Run().rng)

    async def first_steps() -> None:
        batches = Batches(setup.train, 1, setup.learner.batch_size, False, 0, _STEPS)
        await Phase(model, model.state_dict(), batches, (0.1,) * _STEPS, 0.9, 5e-4)

    complete([first_steps()], setup.layout)
    _show(f"{_STEPS} steps on {len(setup.train):,} training rows")


def classes(folder: Path) -> None:
    """Gaussian clusters, and our MLP."""
    rng, labels = np.random.default_rng(0), np.arange(_ROWS) % _CLASSES
    inputs = rng.normal(size=(_CLASSES, _FEATURES))[labels] + rng.normal(size=(_ROWS, _FEATURES))
    np.savez(folder / "rows.npz", x=inputs.astype(np.float32), y=labels)
    settings = {
        "data": {"source": folder / "rows.npz"},
        "forget": {"random": _FORGOTTEN},
        "learner": {"epochs": 2},
        "audit": {"methods": ["retrain", "finetune"], "runs": 16, "device": "cpu"},
    }
    findings = audit.run(settings, folder / "results", workers=1)
    cached = sum(path.stat().st_size for path in (folder / "cache").rglob("*.safetensors"))
    verdicts = {each.name: (each.verdict, each.epsilon_lower) for each in findings.methods}
    _show("run", verdicts, f"cache {cached / 1e9:.2f} GB")


def _show(stage: str, *more: object) -> None:
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024  # Linux counts in KiB.
    print(f"{stage}: peak {peak / 1e9:.2f} GB", *more, sep="; ", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("case", choices=["images", "classes"])
    parser.add_argument("--images", type=int, default=100_000)
    given = parser.parse_args()
    with TemporaryDirectory() as name:
        folder = Path(name)
        os.environ["UNLEARN_AUDIT_CACHE"] = str(folder / "cache")
        os.environ["UNLEARN_AUDIT_HASH_KEY"] = str(folder / "hash.key")
        if given.case == "images":
            images(folder, given.images)
        else:
            classes(folder)


if __name__ == "__main__":
    main()

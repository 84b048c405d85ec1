"""Outputs of real models for the power benchmark, kept in the cache a block at a time."""

from copy import deepcopy
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch

from attacks import Outputs
from audit.common.hashing import digest
from audit.config.settings import DataSettings
from audit.data.load import read_source
from audit.storage.cache import Cache, cache_folder
from unlearners import Finetune, Layout, Learner, Records, Request, Run, complete
from unlearners.inference import logits

LEARNER = Learner()
METHODS = {
    "none": Finetune(epochs=0),
    "light": Finetune(epochs=5),
    "heavy": Finetune(epochs=60),
    "heavier": Finetune(epochs=60, learning_rate=0.25),
}
TRAIN, TEST, FORGET, RETAIN_SAMPLE, POOL = 1437, 360, 30, 300, 400
BLOCK = 32


@dataclass(frozen=True)
class Workshop:
    """Trains the default MLP on 1,437 random rows of one data set."""

    name: str
    records: Records
    seed: int

    @classmethod
    def open(cls, source: str, label: str | None, seed: int) -> "Workshop":
        torch.set_num_threads(1)
        data = read_source(DataSettings(source=source, label=label), Path.cwd())
        rows = np.random.default_rng(seed).permutation(len(data.inputs))[: TRAIN + TEST]
        return cls(Path(source).stem, Records.of(data.inputs[rows], data.targets[rows]), seed)

    def worlds(self, pairs: int) -> dict[str, tuple[Outputs, Outputs]]:
        """Per method, the unlearned models and their references."""
        forget, retain = self.records[:FORGET], self.records[FORGET:TRAIN]
        probed = {"forget": forget, "retain": retain[:RETAIN_SAMPLE], "test": self.records[TRAIN:]}
        labels = {name: records.labels for name, records in probed.items()}
        original, retrained = (
            self._outputs(role, [Request(retain, seen)] * pairs, probed)
            for role, seen in enumerate([forget, forget[:0]])
        )
        return {
            method: (Outputs(original[method], labels), Outputs(retrained[method], labels))
            for method in METHODS
        }

    def coin_runs(self, runs: int) -> tuple[dict[str, Outputs], np.ndarray]:
        """Per method, outputs on a pool of which each run trained on half; and which half."""
        pool, retain = self.records[:POOL], self.records[POOL:TRAIN]
        generator = np.random.default_rng([self.seed, POOL])
        coins = np.array([generator.permutation(POOL) < POOL // 2 for _ in range(runs)])
        found = self._outputs(
            2, [Request(retain, pool[heads]) for heads in coins], {"forget": pool}
        )
        return {name: Outputs(found[name], {"forget": pool.labels}) for name in METHODS}, coins

    def _outputs(self, role, requests, probed):
        cache, blocks = Cache(cache_folder() / "power"), []
        recipe = [each.model_dump() for each in (LEARNER, *METHODS.values())]
        for start in range(0, len(requests), BLOCK):
            block = requests[start : start + BLOCK]
            rows = [request.forget.rows for request in block]
            key = digest(self.records.all_inputs.numpy(), recipe, self.seed, role, start, rows)
            if key not in cache:
                cache[key] = self._train([self.seed, role, start], block, probed)
            blocks.append(cache[key])
        return {
            method: {
                name: np.concatenate([b[f"{method}.{name}"] for b in blocks]) for name in probed
            }
            for method in METHODS
        }

    def _train(self, seed, requests, probed):
        runs = [Run(stream) for stream in np.random.default_rng(seed).spawn(len(requests))]
        untrained = LEARNER.build(self.records, np.random.default_rng(0))
        layout = Layout.choose(untrained, self.records, LEARNER.batch_size)
        jobs = list(zip(requests, runs, strict=True))
        trained = complete([LEARNER.train(it.retain + it.forget, run) for it, run in jobs], layout)
        arrays = {}
        for name, method in METHODS.items():
            tasks = [
                method.unlearn(deepcopy(model), request, LEARNER, run)
                for model, (request, run) in zip(trained, jobs, strict=True)
            ]
            models = complete(tasks, layout)
            for part, records in probed.items():
                arrays[f"{name}.{part}"] = np.stack([logits(model, records) for model in models])
        return arrays

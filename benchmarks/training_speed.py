"""Models trained per second: the engine beside the plain loop, in one run.

    python -m benchmarks.training_speed [--cifar10 FILE.npz] [--fashion-mnist FOLDER]

Every side trains and tests its models. Starting processes and importing torch is off the clock.
"""

import argparse
import os
import time
from collections.abc import Callable
from functools import partial
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import patch

import numpy as np
import torch

import audit
from audit.bounds.clopper_pearson import split_bound
from audit.config.settings import DataSettings
from audit.data.load import read_source
from audit.designs.experiment import Experiment
from audit.engine.session import open_plan
from audit.execution.local import with_shared
from audit.execution.progress import bars
from audit.execution.scheduler import Runner, Store, running
from audit.execution.worker import Worker
from audit.planning.plan import Plan
from audit.storage.cache import Cache
from benchmarks.arithmetic import core_peak, largest_costs, operations
from benchmarks.plain_loop import fisher_by_loop, train_and_test
from unlearners.learners.own_network import load_optimisers
from unlearners.methods.fisher.information import fisher_sums

FEDERATED = {"batch_size": 16, "learning_rate": 0.3, "federated": {"rounds": 16}}
RESNET = {"network": "resnet20", "epochs": 4, "learning_rate": 0.05}
WORKLOADS = {  # The data, the learner, and how many models the plain loop and the engine train.
    "MLP": ("digits", {"network": "mlp"}, 16, 256),
    "Federated CNN": ("digits", {"network": "cnn", **FEDERATED}, 4, 16),
    "CNN, 28 × 28": ("fashion_mnist", {"network": "cnn", "epochs": 10}, 4, 8),
    "ResNet-20": ("cifar10", RESNET, 2, 4),
}
if torch.cuda.is_available() or torch.cpu.get_capabilities().get("avx512_bf16"):
    WORKLOADS["ResNet-20, bfloat16"] = "cifar10", RESNET | {"precision": "bfloat16"}, 2, 4
IMAGES = 10_000 if torch.cuda.is_available() else 1_600
"""Of the two larger sets; a quarter are held out."""


def timed(work: Callable[[], list[float]]) -> tuple[float, float]:
    """Models per second, and their mean test accuracy."""
    start = time.perf_counter()
    accuracies = work()
    return len(accuracies) / (time.perf_counter() - start), float(np.mean(accuracies))


def plain(worker: Worker, seed: int) -> float:
    return train_and_test(worker.loaded_setup(), seed)


def warmed(worker: Worker, _: int) -> None:
    worker.loaded_setup()
    load_optimisers()


def profiled(worker: Worker, _: int) -> str:
    return largest_costs(worker.loaded_setup())


def on_workers(runner: Runner, function: Callable, count: int) -> list:
    return list(runner.local.executor.map(partial(with_shared, function), range(count)))


def engine(runner: Runner, plan: Plan, runs: int, skipped: int) -> list[float]:
    experiment = Experiment.all_of(plan, runner.store, runs)[0]
    runner.ensure(experiment.jobs("original"))
    return experiment.group("original").utility[skipped:, 2].tolist()


def measure(name: str, source: str | Path) -> None:
    _, learner, few, many = WORKLOADS[name]
    plan = open_plan(
        {"data": {"source": source}, "forget": {"random": 30}, "learner": learner}, "none"
    )
    with TemporaryDirectory() as folder, bars(shown=False) as progress:
        store = Store(plan.setup, Cache(Path(folder)))
        train_and_test(plan.setup, few)
        results = {
            "plain loop": timed(lambda: [train_and_test(plan.setup, seed) for seed in range(few)])
        }
        with running(store, None, progress) as runner:
            warm = plan.setup.block * runner.backend.size
            many = max(many, warm)
            engine(runner, plan, warm, 0)
            if runner.backend.size > 1:
                on_workers(runner, warmed, runner.backend.size)
                results["plain loop, a process per core"] = timed(
                    lambda: on_workers(runner, plain, few)
                )
            results["unlearn-audit"] = timed(lambda: engine(runner, plan, warm + many, warm))
            is_profiled = plan.setup.device == "cpu" and not plan.setup.layout.fused
            costs = is_profiled and on_workers(runner, profiled, 1)[0]
    print(f"{name} on {plan.setup.machine.name}, {plan.setup.layout}")
    for side, (rate, accuracy) in results.items():
        ratio = rate / results["plain loop"][0]
        print(
            f"  {side:32} {rate:8.3f} models/s {ratio:6.1f}×   test accuracy {accuracy:.1%}",
            flush=True,
        )
    if plan.setup.device == "cpu":
        reached = operations(plan.setup) * results["unlearn-audit"][0] / runner.backend.size
        print(f"  {reached / core_peak():.0%} of the peak, {core_peak() / 1e9:.0f} GFLOP/s a core")
        if costs:
            print(f"  {costs}")
    if source == "digits":
        whole_audit(learner, results["plain loop"][0])


def whole_audit(learner: dict, plain_rate: float) -> None:
    """The control's audit from a cold cache, with its processes' start and its report.

    The rival is granted a perfect attack at no cost: it pays only for the models that split
    Clopper-Pearson then needs to show as much, at the plain loop's measured rate.
    """
    settings = {"data": {"source": "digits"}, "forget": {"classes": [9]}, "learner": learner}
    with TemporaryDirectory() as folder, patch.dict(os.environ, UNLEARN_AUDIT_CACHE=folder):
        start = time.perf_counter()
        findings = audit.run(settings | {"audit": {"methods": ["none"], "runs": 32}}, folder)
        seconds, shown = time.perf_counter() - start, findings.methods[0].epsilon_lower
    perfect = (np.tile([1.0, -1.0], (pairs, 1)) for pairs in count(8))
    pairs = next(len(each) for each in perfect if split_bound(each, 1e-5, 0.95) >= shown)
    rival = 2 * pairs / plain_rate
    print(
        f"  whole audit to ε ≥ {shown}: {seconds:.1f} s, against {rival:.0f} s for {pairs} pairs: "
        f"{rival / seconds:.1f}×"
    )


def fisher(network: str) -> None:
    """Against a loop over examples and classes, both on one thread."""
    learner = {"network": network}
    setup = open_plan(
        {"data": {"source": "digits"}, "forget": {"random": 1}, "learner": learner}
    ).setup
    seconds, threads = [], torch.get_num_threads()
    torch.set_num_threads(1)
    for way in (fisher_by_loop, fisher_sums):
        way(setup.untrained, setup.train[:8])
        start = time.perf_counter()
        way(setup.untrained, setup.train)
        seconds.append(time.perf_counter() - start)
    torch.set_num_threads(threads)
    print(
        f"Fisher, {network}: {seconds[1]:.3f} s against {seconds[0]:.2f} s: "
        f"{seconds[0] / seconds[1]:.0f}×"
    )


def first_images(settings: DataSettings, path: Path) -> Path:
    data = read_source(settings, Path.cwd())
    np.savez(path, x=data.inputs[:IMAGES], y=data.targets[:IMAGES])
    return path


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cifar10", type=Path, help="as .npz")
    parser.add_argument("--fashion-mnist", type=Path, help="torchvision's folder")
    parser.add_argument("--only", nargs="+", choices=[*WORKLOADS, "Fisher"], metavar="WORKLOAD")
    arguments, sources = parser.parse_args(), {"digits": "digits"}
    with TemporaryDirectory() as folder:
        if arguments.fashion_mnist:
            given = DataSettings(source="fashion_mnist", folder=arguments.fashion_mnist)
            sources["fashion_mnist"] = first_images(given, Path(folder, "fashion.npz"))
        if arguments.cifar10:
            sources["cifar10"] = first_images(
                DataSettings(source=arguments.cifar10), Path(folder, "cifar.npz")
            )
        for name, (data, *_) in WORKLOADS.items():
            if data in sources and name in (arguments.only or WORKLOADS):
                measure(name, sources[data])
    if "Fisher" in (arguments.only or ["Fisher"]):
        fisher("mlp")
        fisher("cnn")


if __name__ == "__main__":
    main()

"""Audits of a pretrained network against the usual ways of training it, on a table of texts.

    python -m benchmarks.pretrained_speed messages.csv --text text --label intent

Every side gets all cores, with one single-threaded process on each, and the same rows and recipe.
"""

import argparse
import os
from collections.abc import Callable
from contextlib import redirect_stdout
from pathlib import Path
from tempfile import TemporaryDirectory
from time import perf_counter
from typing import Any

import numpy as np
import pandas as pd
import torch
from loky import cpu_count
from torch import nn
from torch.utils.data import DataLoader

import audit
from audit.config.audit_file import validated
from audit.config.settings import AuditFile
from audit.execution.local import worker_pool
from audit.jobs.context import Setup
from audit.planning.plan import make_plan
from unlearners import Records, Run, complete
from unlearners.inference import correct, logits
from unlearners.learners.pretrained.base import quietly
from unlearners.learners.pretrained.examples import numbers

Timed = tuple[float, float]
"""Seconds of training, and test accuracy."""


def settings_for(options: argparse.Namespace, rows: int, **learner: object) -> dict[str, Any]:
    table = pd.read_csv(options.data)[[options.text, options.label]]
    table = table.sample(min(len(table), rows + options.test_rows), random_state=0)
    counts = table[options.label].map(table[options.label].value_counts())
    table = table[counts >= 5]  # Or the request might take a whole class.
    table = table.assign(part=np.where(np.arange(len(table)) < options.test_rows, "test", "train"))
    return {
        "data": {"source": table, "text": options.text, "label": options.label, "split": "part"},
        "forget": {"random": max(2, rows // 100)},
        "learner": {"pretrained": options.base, "precision": options.precision, **learner},
        "audit": {"runs": options.runs, "stop_early": False, "device": "cpu"},
    }


def setup_of(settings: dict[str, Any]) -> Setup:
    return make_plan(validated(AuditFile, settings), Path()).setup


def on_every_core(work: Callable[..., Timed], cores: int, *arguments: object) -> Timed:
    """The mean of one model on each."""
    with worker_pool(cores, None) as pool:
        futures = [pool.submit(work, seed, *arguments) for seed in range(cores)]
        seconds, accuracy = np.mean([each.result() for each in futures], axis=0)
    return seconds, accuracy


def ours(seed: int, setup: Setup) -> Timed:
    test = setup.evaluation.test
    complete([setup.learner.rescheduled(1, 1e-9).train(setup.train[:4], Run())])  # Imports.
    start = perf_counter()
    (model,) = complete([setup.learner.train(setup.train, Run(np.random.default_rng(seed)))])
    return perf_counter() - start, correct(logits(model, test), test.labels).mean()


def _their_parts(seed: int, setup: Setup) -> tuple[Any, Any]:
    import transformers

    base = setup.learner.front.base
    torch.manual_seed(seed)
    with quietly():
        network = transformers.AutoModelForSequenceClassification.from_pretrained(
            base.path, num_labels=setup.data.width
        )
    return network, transformers.DataCollatorWithPadding(base.tokenizer)


def _examples(setup: Setup, records: Records) -> list[dict[str, Any]]:
    texts = [setup.data.examples.texts[row] for row in numbers(records.all_inputs[records.rows])]
    tokens = setup.learner.front.base.tokenizer(texts)["input_ids"]
    return [{"input_ids": x, "labels": int(y)} for x, y in zip(tokens, records.labels, strict=True)]


@torch.no_grad()
def _accuracy(network: nn.Module, collate: Any, setup: Setup) -> float:
    test = setup.evaluation.test
    batches = DataLoader(_examples(setup, test), 64, collate_fn=collate)
    outputs = torch.cat([network.eval()(**batch).logits for batch in batches])
    return float(correct(outputs.float().numpy(), test.labels).mean())


def by_trainer(seed: int, setup: Setup, grouped: bool) -> Timed:
    _trained_by_trainer(seed, setup, grouped, setup.train[:4])  # Imports.
    seconds, network, collate = _trained_by_trainer(seed, setup, grouped, setup.train)
    return seconds, _accuracy(network, collate, setup)


def _trained_by_trainer(
    seed: int, setup: Setup, grouped: bool, records: Records
) -> tuple[float, nn.Module, Any]:
    import peft
    import transformers

    learner, (network, collate) = setup.learner, _their_parts(seed, setup)
    if learner.lora:
        config = peft.LoraConfig(task_type="SEQ_CLS", **learner.lora.for_peft())
        network = peft.get_peft_model(network, config)
    with TemporaryDirectory() as folder, quietly(), redirect_stdout(None):
        arguments = transformers.TrainingArguments(
            folder,
            num_train_epochs=learner.epochs,
            per_device_train_batch_size=learner.batch_size,
            learning_rate=learner.learning_rate,
            lr_scheduler_type="cosine",
            max_grad_norm=0,
            bf16=learner.precision == "bfloat16",
            train_sampling_strategy="group_by_length" if grouped else "random",
            seed=seed,
            use_cpu=True,
            save_strategy="no",
            disable_tqdm=True,
        )
        trainer = transformers.Trainer(network, arguments, collate, _examples(setup, records))
        start = perf_counter()
        trainer.train()
    return perf_counter() - start, network, collate


def _plain_loop(forward: Any, head: nn.Module, loader: Any, setup: Setup, epochs: int) -> None:
    optimiser = torch.optim.AdamW(head.parameters(), setup.learner.learning_rate, weight_decay=0)
    schedule = torch.optim.lr_scheduler.CosineAnnealingLR(optimiser, epochs * len(loader))
    for _ in range(epochs):
        for batch in loader:
            optimiser.zero_grad()
            forward(batch).backward()
            optimiser.step()
            schedule.step()


def by_plain_loop(seed: int, setup: Setup, epochs: int) -> Timed:
    """Timed for so many epochs. The accuracy is that of the whole schedule, on stored features."""
    learner, (network, collate) = setup.learner, _their_parts(seed, setup)
    (name,) = learner.front.head
    head = network.eval().requires_grad_(False).get_submodule(name).requires_grad_()
    start = {key: tensor.clone() for key, tensor in head.state_dict().items()}
    torch.optim.AdamW(head.parameters())  # Imports.
    loader = DataLoader(_examples(setup, setup.train), learner.batch_size, True, collate_fn=collate)
    began = perf_counter()
    _plain_loop(lambda batch: network(**batch).loss, head, loader, setup, epochs)
    seconds = (perf_counter() - began) * learner.epochs / epochs
    head.load_state_dict(start)
    features = learner.front.computed(setup.split.train, torch.device("cpu"))
    pairs = list(zip(features, setup.train.all_labels, strict=True))
    stored = DataLoader(pairs, learner.batch_size, True)
    loss = nn.functional.cross_entropy
    _plain_loop(lambda batch: loss(head(batch[0]), batch[1]), head, stored, setup, learner.epochs)
    return seconds, _accuracy(network, collate, setup)


def head(options: argparse.Namespace) -> None:
    settings = settings_for(options, options.head_rows, trainable="head", batch_size=64)
    settings["audit"]["methods"] = ["retrain"]
    with TemporaryDirectory() as folder:
        os.environ["UNLEARN_AUDIT_CACHE"] = f"{folder}/cache"
        setup, start = setup_of(settings), perf_counter()
        findings = audit.run(settings, f"{folder}/out", workers=options.cores)
        seconds = perf_counter() - start
    plain, accuracy = on_every_core(by_plain_loop, options.cores, setup, options.plain_epochs)
    models = 3 * options.runs  # The originals, their references, and those of the method.
    theirs = models * plain / options.cores
    print(
        f"head, {len(setup.train):,} rows, {setup.learner.epochs} epochs: the whole audit of "
        f"{models} models took {seconds:.1f} s, accuracy {findings.original.accuracy.test:.3f}\n"
        f"  the plain loop: {theirs:,.0f} s, accuracy {accuracy:.3f}; its time is scaled up from "
        f"{options.plain_epochs} epochs of {options.cores} models\n"
        f"  {theirs / seconds:.0f} times as fast"
    )


def fine_tuned(options: argparse.Namespace, trainable: str) -> None:
    setup = setup_of(
        settings_for(
            options, options.rows, trainable=trainable, epochs=options.epochs, batch_size=32
        )
    )
    own = on_every_core(ours, options.cores, setup)
    theirs = on_every_core(by_trainer, options.cores, setup, options.group_by_length)
    print(f"{trainable}, {len(setup.train):,} rows, {options.epochs} epochs:")
    for name, (seconds, accuracy) in (("ours", own), ("the Trainer", theirs)):
        print(f"  {name}: {options.cores / seconds:.4f} models a second, accuracy {accuracy:.3f}")
    print(f"  {theirs[0] / own[0]:.2f} times as fast")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--text", default="text")
    parser.add_argument("--label", default="scenario")
    parser.add_argument("--base", default="sentence-transformers/all-MiniLM-L6-v2")
    parser.add_argument("--only", nargs="+", default=["head", "lora", "all"])
    parser.add_argument("--cores", type=int, default=cpu_count(only_physical_cores=True))
    parser.add_argument("--precision", default="float32")
    parser.add_argument("--test-rows", type=int, default=300)
    parser.add_argument("--head-rows", type=int, default=2000)
    parser.add_argument("--runs", type=int, default=64)
    parser.add_argument("--plain-epochs", type=int, default=1, help="that the plain loop is timed")
    parser.add_argument("--rows", type=int, default=640, help="for lora and all")
    parser.add_argument("--epochs", type=int, default=2, help="for lora and all")
    parser.add_argument("--group-by-length", action="store_true", help="for the Trainer too")
    options = parser.parse_args()
    for trainable in options.only:
        head(options) if trainable == "head" else fine_tuned(options, trainable)


if __name__ == "__main__":
    main()

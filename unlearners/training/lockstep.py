"""Advancing many one-model coroutines in step, so that their phases can be trained together."""

import types
from collections.abc import Coroutine, Generator, Iterable
from itertools import islice
from typing import Any, TypeVar

from unlearners.training.phase import Phase
from unlearners.training.trainer import Layout, Trainer
from unlearners.training.weights import Weights

T = TypeVar("T")
Steps = Coroutine[Any, Any, T]


@types.coroutine
def together(tasks: Iterable[Steps[T]]) -> Generator[list[Phase], list[Weights], list[T]]:
    """Await all the tasks, handing their phases on in one list. Results keep the tasks' order."""
    running = dict(enumerate(tasks))
    replies: dict[int, list[Weights]] = {}
    results: dict[int, T] = {}
    try:
        while running:
            asked: dict[int, list[Phase]] = {}
            for index, task in list(running.items()):
                try:
                    asked[index] = task.send(replies.get(index))
                except StopIteration as finished:
                    results[index] = finished.value
                    del running[index]
            if asked:
                trained = iter((yield [phase for phases in asked.values() for phase in phases]))
                replies = {index: list(islice(trained, len(asked[index]))) for index in asked}
    finally:
        for task in running.values():
            task.close()
    return [results[index] for index in sorted(results)]


def complete(tasks: Iterable[Steps[T]], layout: Layout | None = None) -> list[T]:
    """Run the tasks to their ends, one model at a time unless `layout` says otherwise.

    The tasks' models must have one architecture. A task's result does not depend on the others
    or on the layout, apart from rounding.
    """
    trainer, steps = Trainer(layout or Layout()), together(tasks)
    try:
        phases = next(steps)
        while True:
            phases = steps.send(trainer.train(phases))
    except StopIteration as finished:
        results: list[T] = finished.value
        return results

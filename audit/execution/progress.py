"""Progress bars, one for each activity."""

from collections.abc import Iterator
from contextlib import contextmanager

from rich import progress
from rich.console import Console

from reports.text.formats import escaped


class Bars:
    def __init__(self, display: progress.Progress) -> None:
        self._display = display
        self._tasks: dict[str, tuple[progress.TaskID, int]] = {}

    def expect(self, activity: str, amount: int) -> None:
        if activity not in self._tasks:
            self._tasks[activity] = self._display.add_task(escaped(activity)), 0
        task, total = self._tasks[activity]
        self._tasks[activity] = task, total + amount
        self._display.update(task, total=total + amount)

    def advance(self, activity: str, amount: int) -> None:
        self._display.advance(self._tasks[activity][0], amount)


@contextmanager
def bars(shown: bool) -> Iterator[Bars]:
    """On standard error. Where that is no terminal, they are printed once, at the end."""
    with progress.Progress(
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.MofNCompleteColumn(),
        progress.TimeRemainingColumn(),
        console=Console(stderr=True),
        disable=not shown,
        speed_estimate_period=3600,
        refresh_per_second=2,
        redirect_stdout=False,
    ) as display:
        yield Bars(display)

"""The command that says what an audit will cost, and how it says so."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Annotated

import typer

import audit
from audit.cli.audits import File, Workers
from audit.cli.common import plain_errors
from audit.common.errors import listed
from reports.text import formats

if TYPE_CHECKING:
    from audit.api.plan import Forecast

commands = typer.Typer()


@commands.command()
def plan(
    file: File,
    trace: Annotated[
        bool, typer.Option("--trace", help="Look for the request's trace even if that takes long.")
    ] = False,
    workers: Workers = None,
) -> None:
    """Check an audit file, and say what the audit will cost and can show."""
    with plain_errors():
        forecast = audit.plan(file, trace=trace, workers=workers)
    for line in (*_request(forecast), "", *_cost(forecast), "", *_prospects(forecast)):
        typer.echo(formats.escaped(line))


def _request(forecast: "Forecast") -> Iterator[str]:
    asked, notes = forecast.request, forecast.notes
    people = (
        "" if asked.people is None else f" of {formats.counted(asked.people, 'person', 'people')}"
    )
    yield (
        f"To forget: {formats.counted(asked.rows, 'row')}{people}, among {forecast.train_rows:,} "
        "training rows."
    )
    if notes.not_found:
        yield f"Not in the data: {listed(notes.not_found, 20)}."
    if notes.only_held_out:
        yield f"Only in the test set, so never learnt: {listed(notes.only_held_out, 20)}."
    if notes.deleted_not_found:
        yield f"Deleted earlier, and not in the data: {listed(notes.deleted_not_found, 20)}."
    if asked.copies:
        yield f"Copies of forgotten rows that stay in training: {asked.copies:,}."
    if asked.deleted_earlier:
        yield f"Left out for earlier deletions: {formats.counted(asked.deleted_earlier, 'row')}."


def _cost(forecast: "Forecast") -> Iterator[str]:
    seconds = forecast.method_seconds
    workers = formats.counted(forecast.workers, "worker")
    yield (
        f"{forecast.criteria.runs:,} runs will train for roughly "
        f"{_duration(sum(seconds.values()))} on {workers}:"
    )
    yield from _items(seconds)
    if tuning := forecast.tuning_seconds:
        yield f"Before them, tuning will take up to roughly {_duration(sum(tuning.values()))}:"
        yield from _items(tuning)
    yield (
        f"That takes roughly {formats.gigabytes(forecast.resources.memory)} of memory, and up to "
        f"{formats.gigabytes(forecast.resources.disk)} of disk."
    )


def _items(seconds: dict[str, float]) -> Iterator[str]:
    for name, each in seconds.items():
        what = "the original and retrained models" if name == "none" else name
        yield f"  {_duration(each):>8}  {what}"


def _prospects(forecast: "Forecast") -> Iterator[str]:
    from audit.api.plan import CHEAP_SECONDS

    tolerance, runs = formats.setting(forecast.criteria.epsilon), forecast.trace_runs
    yield (
        f"They can show an ε of up to {formats.lower(forecast.epsilon_ceiling)}; the tolerance is "
        f"{tolerance}."
    )
    yield {
        "clear": "The request leaves a clear trace before unlearning, so it is worth auditing.",
        "faint": (
            f"{runs} runs showed no trace above the tolerance before unlearning. Unless more runs "
            "do, no method can pass."
        ),
        "not measured": (
            f"Whether the request leaves a trace was not tested; --trace does so with {runs} of "
            "these runs."
        ),
    }[forecast.trace]
    if forecast.retraining_seconds <= CHEAP_SECONDS:
        yield (
            f"One retraining takes about {_duration(forecast.retraining_seconds)}. To serve the "
            "request, just retrain: that is exact."
        )


def _duration(seconds: float) -> str:
    size, unit = next(
        each for each in ((3600, "h"), (60, "min"), (0, "s")) if seconds >= 2 * each[0]
    )
    return f"{float(f'{seconds / (size or 1):.2g}'):g} {unit}"

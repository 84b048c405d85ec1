"""What the commands share: the output folder, the summary, and errors without a traceback."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

import audit
from audit.common.errors import AGAIN

if TYPE_CHECKING:
    from reports.findings import AnyFindings

Out = Annotated[Path, typer.Option(metavar="DIR", help="Folder for the report and the findings.")]


def show(findings: "AnyFindings", out: Path | None) -> None:
    from rich.console import Console

    from reports.file_names import REPORT
    from reports.terminal import summary

    Console().print("", summary(findings), "")
    if out:
        typer.echo(f"Report: {out / REPORT}")


@contextmanager
def plain_errors() -> Iterator[None]:
    try:
        yield
    except audit.InputError as error:
        for fault in error.faults:
            typer.echo(f"error: {fault}", err=True)
        raise typer.Exit(2) from None
    except audit.Interrupted as error:
        typer.echo(f"error: {error}", err=True)
        raise typer.Exit(1) from None
    except KeyboardInterrupt:
        typer.echo(f"Stopped. {AGAIN}.", err=True)
        raise typer.Exit(130) from None

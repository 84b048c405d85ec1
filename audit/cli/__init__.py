"""The `unlearn-audit` command. Heavy imports wait until a command runs, so `--help` is quick."""

from typing import Annotated

import typer

from audit.cli import audits, external, ledger, models, plan, reports

app = typer.Typer(
    help="Check whether a machine-learning model has really forgotten data.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
app.add_typer(audits.commands)
app.add_typer(external.commands)
app.add_typer(plan.commands)
app.add_typer(models.commands)
app.add_typer(ledger.commands)
app.add_typer(reports.commands)


def _show_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        typer.echo(f"unlearn-audit {version('unlearn-audit')}")
        raise typer.Exit


@app.callback()
def options(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Show the version and exit.")
    ] = False,
) -> None:
    pass

"""The commands that write or judge one model file."""

from pathlib import Path
from typing import Annotated

import typer

import audit
from audit.cli.audits import Cluster, File, Workers, show_with_cache
from audit.cli.common import Out, plain_errors, show
from audit.cli.ledger import say_what_is_kept

commands = typer.Typer()

Method = Annotated[
    str, typer.Option(metavar="NAME", help="A built-in method, or one that the file names.")
]
ModelOut = Annotated[
    Path, typer.Option(metavar="FILE", help="A new file; for a pretrained network, a folder.")
]
Tuned = Annotated[
    Path | None,
    typer.Option(metavar="FILE", help="The tuned.toml that run wrote, for the settings."),
]

_EXIT_STATUS = {"proven": 0, "passed": 0, "failed": 3, "inconclusive": 4}


@commands.command()
def train(file: File, out: ModelOut, method: Method = "none", tuned: Tuned = None) -> None:
    """Train one model to deploy, as the method needs it, with a receipt."""
    with plain_errors():
        audit.train(file, method, out, tuned=tuned)
    _say_written(out)


@commands.command()
def unlearn(
    file: File,
    method: Method,
    out: ModelOut,
    model: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="The model to unlearn from; retrain needs none."),
    ] = None,
    tuned: Tuned = None,
) -> None:
    """Make one unlearned model to deploy, with a receipt."""
    with plain_errors():
        audit.unlearn(file, method, model, out, tuned=tuned)
    _say_written(out)


@commands.command()
def certify(
    file: File,
    method: Method,
    model: Annotated[Path, typer.Option(metavar="FILE", help="The model to judge.")],
    out: Out,
    workers: Workers = None,
    cluster: Cluster = None,
    replay: Annotated[
        bool, typer.Option(help="For retrain, first train once more and compare.")
    ] = True,
    tuned: Tuned = None,
) -> None:
    """Judge one model file. Exits with 3 if it failed, and with 4 if the test is inconclusive."""
    if replay and method == "retrain":
        from audit.replay.sandbox import anticipate

        anticipate(file, model)
    with plain_errors():
        findings = audit.certify(
            file,
            method,
            model,
            out,
            workers=workers,
            cluster=cluster,
            progress=True,
            tuned=tuned,
            replay=replay,
        )
    show_with_cache(findings, out)
    if findings.provenance.ledger:
        with plain_errors():
            show(audit.ledger(file), None)
            say_what_is_kept(file)
    raise typer.Exit(_EXIT_STATUS[findings.certificate.verdict] if findings.certificate else 1)


def _say_written(model: Path) -> None:
    from audit.model_files.receipts import receipt_path

    typer.echo(f"Wrote {model} and {receipt_path(model)}.")

"""The commands that train models and audit methods."""

import shlex
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

import audit
from audit.cli.common import Out, plain_errors, show

if TYPE_CHECKING:
    from reports.findings import Findings, ReplayFindings

commands = typer.Typer()

File = Annotated[Path, typer.Argument(metavar="AUDIT.toml", help="The audit file.")]
Workers = Annotated[
    int | None, typer.Option(min=1, help="Processes; one for each core by default.")
]
Cluster = Annotated[
    str | None,
    typer.Option(metavar="ADDRESS", help="Train on this Ray cluster: HOST:PORT, or auto."),
]


@commands.command()
def demo(out: Out, workers: Workers = None) -> None:
    """Run a whole audit on bundled data, offline."""
    with plain_errors():
        show_with_cache(audit.demo(out, workers=workers, progress=True), out)
    typer.echo(
        f"Also: a request for single rows in {out / 'records'}, a certificate in "
        f"{out / 'certificate'}."
    )


@commands.command()
def run(file: File, out: Out, workers: Workers = None, cluster: Cluster = None) -> None:
    """Audit and compare the methods that an audit file names."""
    with plain_errors():
        findings = audit.run(file, out, workers=workers, cluster=cluster, progress=True)
    show_with_cache(findings, out)


@commands.command()
def init(
    file: Annotated[Path, typer.Argument(help="Where to write it.")] = Path("audit.toml"),
) -> None:
    """Write a commented audit file to start from."""
    with plain_errors():
        audit.init(file)
    typer.echo(
        f"Wrote {file}. Edit it, then: unlearn-audit run {shlex.quote(str(file))} --out results"
    )


def show_with_cache(findings: "Findings | ReplayFindings", out: Path) -> None:
    from audit.storage.cache import cache_folder
    from audit.storage.person_results import table_path
    from audit.storage.private_cache import exposure_path

    show(findings, out)
    plan, judged = findings.provenance.plan_sha256, findings.certificate
    if judged:
        typer.echo(f"Each person's result (private): {table_path(plan, judged.model_sha256)}")
    else:
        typer.echo(f"Who is most exposed (private): {exposure_path(plan)}")
    if findings.kind == "replay":
        typer.echo(f"That table stays until you run: unlearn-audit purge {shlex.quote(str(out))}")
        return
    typer.echo(
        f"Models trained on the forgotten data stay in {cache_folder()} until you run: "
        f"unlearn-audit purge {shlex.quote(str(out))}"
    )

"""The commands that train nothing: audits of outputs alone, and of decoys."""

import shlex
from pathlib import Path
from typing import Annotated, Any

import typer

import audit
from audit.cli.common import Out, plain_errors, show

commands = typer.Typer()
decoys = typer.Typer(help="Audit one training run, with no retraining.", no_args_is_help=True)
commands.add_typer(decoys, name="decoys")


def _file(description: str) -> Any:
    return typer.Option(metavar="FILE", help=description)


Epsilon = Annotated[float, typer.Option(help="The tolerance.")]
Delta = Annotated[float, typer.Option(help="The δ at which ε is bounded.")]
Confidence = Annotated[float, typer.Option(help="Of the bound.")]
MethodName = Annotated[str, typer.Option(help="What the report calls the method.")]


@commands.command()
def scores(
    unlearned: Annotated[Path, _file("Outputs of unlearned models: .npy, .npz, CSV or Parquet.")],
    retrained: Annotated[Path, _file("Outputs of models trained without the forgotten records.")],
    out: Out,
    original: Annotated[Path | None, _file("Outputs before unlearning. A pass needs them.")] = None,
    independent_runs: Annotated[
        bool,
        typer.Option(
            "--independent-runs",
            help="The sender declares that every model comes from its own training run and seed. "
            "Without this the verdict is inconclusive.",
        ),
    ] = False,
    kind: Annotated[
        Any,
        typer.Option(
            parser=str, metavar="KIND", help="logits, probabilities, losses, labels or scores."
        ),
    ] = None,
    labels: Annotated[Path | None, _file("The records' true classes, if sent apart.")] = None,
    id_column: Annotated[str | None, typer.Option("--id", help="The column of record ids.")] = None,
    name: MethodName = "unlearned",
    epsilon: Epsilon = 1.0,
    delta: Delta = 1e-5,
    confidence: Confidence = 0.95,
    seed: Annotated[int, typer.Option(help="Shuffles the models. Choose it once.")] = 0,
) -> None:
    """Audit models by their outputs alone."""
    with plain_errors():
        findings = audit.scores(
            unlearned,
            retrained,
            original,
            out=out,
            independent_runs=independent_runs,
            kind=kind,
            labels=labels,
            id_column=id_column,
            name=name,
            epsilon=epsilon,
            delta=delta,
            confidence=confidence,
            seed=seed,
        )
    show(findings, out)


@decoys.command()
def plant(
    table: Annotated[Path, typer.Argument(help="The training rows, as CSV or Parquet.")],
    out: Annotated[Path, typer.Option(metavar="DIR", help="A new folder for the decoys.")],
    label: Annotated[str, typer.Option(help="The column of classes.")] = "label",
    id_column: Annotated[str, typer.Option("--id", help="The column of record ids.")] = "id",
    count: Annotated[int, typer.Option(help="Decoys; half of them are trained on.")] = 400,
    epsilon: Epsilon = 1.0,
    delta: Delta = 1e-5,
    confidence: Confidence = 0.95,
) -> None:
    """Pick mislabelled decoys, flip their coins and seal them. Do this before training."""
    with plain_errors():
        planted = audit.plant_decoys(
            table,
            out=out,
            label=label,
            id_column=id_column,
            count=count,
            epsilon=epsilon,
            delta=delta,
            confidence=confidence,
        )
    typer.echo(
        f"Sealed {count:,} decoys, of which {planted.trained_on:,} are to be trained on.\n\n"
        f"1. Lodge the seal's SHA-256 with the report's future reader:\n   {planted.seal_sha256}\n"
        f"2. Train on {planted.keep} and {planted.add}, in place of {table}.\n"
        f"3. Unlearn the rows of {planted.add}.\n"
        f"4. Save the model's loss on every row of {planted.pool}, under that file's labels, as\n"
        f"   a table with the columns {id_column} and loss.\n"
        f"5. unlearn-audit decoys audit {shlex.quote(str(out))} --losses losses.csv --seal SHA256 "
        "--out results"
    )


@decoys.command("audit")
def audit_decoys(
    planted: Annotated[Path, typer.Argument(metavar="DECOYS", help="The folder from `plant`.")],
    losses: Annotated[Path, _file("The unlearned model's loss on every decoy, by id.")],
    out: Out,
    original: Annotated[Path | None, _file("The same before unlearning, as a control.")] = None,
    seal: Annotated[
        str | None, typer.Option(metavar="SHA256", help="The seal's hash, as it was lodged.")
    ] = None,
    name: MethodName = "unlearned",
) -> None:
    """Audit one unlearned model by its losses on the decoys. It can fail, and never passes."""
    with plain_errors():
        findings = audit.audit_decoys(
            planted, losses, original, out=out, seal_sha256=seal, name=name
        )
    show(findings, out)

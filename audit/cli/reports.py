"""The commands for a finished audit. None of them trains, or contacts the network."""

import os
from pathlib import Path
from typing import Annotated, Any

import typer

import audit
from audit.cli.common import plain_errors

commands = typer.Typer()

Report = Annotated[Path, typer.Argument(metavar="DIR|PDF", help="An audit's folder or its PDF.")]

_PASSPHRASE = "UNLEARN_AUDIT_PASSPHRASE"


def _option(metavar: str, description: str) -> Any:
    return typer.Option(metavar=metavar, help=description)


@commands.command()
def verify(
    report: Report,
    certificate: Annotated[Path | None, _option("FILE", "The signer's, as you got it.")] = None,
    model: Annotated[Path | None, _option("FILE", "Should be the judged file.")] = None,
    refit: Annotated[
        bool, typer.Option("--refit", help="Refit the attacks on the cached outputs.")
    ] = False,
    replay: Annotated[
        Path | None, _option("AUDIT.toml", "Repeat a replay with your data; it runs the code.")
    ] = None,
) -> None:
    """Check hashes and any signature, and recompute bounds and verdicts. Exits 3 on a mismatch."""
    from audit.publishing.checks import MODEL_FILE
    from reports.text.formats import escaped

    with plain_errors():
        found = audit.verify(
            report, certificate=certificate, model=model, refit=refit, replay=replay
        )
    for status in ("checked", "not established", "mismatch"):
        if checks := found.having(status):
            lines = (escaped(f"  {check.part}: {check.text}") for check in checks)
            typer.echo("\n".join([status.capitalize(), *lines, ""]))
    if parts := {check.part for check in found.mismatches}:
        other_file = "The report is not about this model file, and says nothing of it."
        untrue = "The report does not verify. Do not rely on it."
        typer.echo(other_file if parts == {MODEL_FILE} else untrue)
        raise typer.Exit(3)
    typer.echo(escaped(f"The report says: {' '.join(found.conclusion)}"))
    typer.echo("No mismatch in what was checked. That leaves open all under “Not established”.")


@commands.command()
def report(
    results: Annotated[Path, typer.Argument(metavar="DIR", help="An audit's folder.")],
    controller: Annotated[str | None, _option("NAME", "Who answers for the data.")] = None,
    commissioned_by: Annotated[str | None, _option("NAME", "Who asked for the audit.")] = None,
    tested_by: Annotated[str | None, _option("NAME", "Who ran it.")] = None,
    reference: Annotated[str | None, _option("TEXT", "The request's; no person's id.")] = None,
    received: Annotated[str | None, _option("YYYY-MM-DD", "When the request came.")] = None,
    unlearned: Annotated[str | None, _option("YYYY-MM-DD", "When it was carried out.")] = None,
    predecessor: Annotated[Path | None, _option("DIR|PDF", "The report before this.")] = None,
) -> None:
    """Render the report again, without training, with declared parties and dates."""
    from reports.file_names import REPORT

    with plain_errors():
        audit.report(
            results,
            controller=controller,
            commissioned_by=commissioned_by,
            tested_by=tested_by,
            reference=reference,
            received=received,
            unlearned=unlearned,
            predecessor=predecessor,
        )
    typer.echo(f"Wrote {results / REPORT}, unsigned. Earlier ones are in {results / 'earlier'}.")


@commands.command()
def key(
    name: Annotated[str, _option("NAME", "The signer's name.")],
    out: Annotated[Path, _option("DIR", "A private folder, apart from any results.")],
) -> None:
    """Make a signing key and a self-signed certificate; UNLEARN_AUDIT_PASSPHRASE locks the key."""
    with plain_errors():
        made = audit.make_key(name, out, passphrase=os.environ.get(_PASSPHRASE))
    typer.echo(f"Keep {made.key} secret. Give readers {made.certificate}, apart from any report.")
    typer.echo(f"The certificate's SHA-256: {made.fingerprint}")


@commands.command()
def sign(
    document: Report,
    key: Annotated[Path, _option("FILE", f"The private key; {_PASSPHRASE} unlocks it.")],
    certificate: Annotated[Path, _option("FILE", "Its certificate, followed by any chain.")],
) -> None:
    """Sign a report with its attachments, or a notice."""
    with plain_errors():
        passphrase = os.environ.get(_PASSPHRASE)
        path = audit.sign(document, key=key, certificate=certificate, passphrase=passphrase)
    typer.echo(f"Signed {path}.")


@commands.command()
def notice(
    results: Report,
    out: Annotated[Path, _option("FILE", "A new PDF, outside the audit's folder.")],
    person: Annotated[
        str | None, typer.Option("--id", metavar="ID", help="The person, as in the request.")
    ] = None,
    recipient: Annotated[str | None, _option("NAME", "How to name them; else by the id.")] = None,
    reference: Annotated[str | None, _option("TEXT", "That person's own reference.")] = None,
) -> None:
    """Write one page with one person's own result, showing nobody else."""
    with plain_errors():
        audit.notice(results, id=person, recipient=recipient, out=out, reference=reference)
    typer.echo(f"Wrote {out}. Read it first: it reassures only someone who was cleared.")


@commands.command()
def purge(
    report: Annotated[
        Path | None, typer.Argument(metavar="[DIR|PDF]", help="Purge all from this audit's data.")
    ] = None,
    everything: Annotated[bool, typer.Option("--all", help="Purge that of every audit.")] = False,
) -> None:
    """Delete cached models and per-record outputs, which come from the forgotten data."""
    with plain_errors():
        if everything == (report is not None):
            raise audit.InputError("give either an audit's folder or --all")
        done = audit.purge(report)
    typer.echo(f"Deleted {done.files:,} files ({done.size / 1e6:,.1f} MB) from {done.cache}.")
    if done.remaining:
        typer.echo(
            f"{done.remaining:,} other files remain there. Those from other versions of the data "
            "may hold the same people; --all deletes them."
        )
    typer.echo(
        "The key, the log of attempts and each person's result, under a keyed hash, stay. Your "
        "own data and model files are untouched."
    )

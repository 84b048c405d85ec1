"""The commands that write and read the ledger."""

from pathlib import Path
from typing import Annotated

import typer

import audit
from audit.cli.audits import File
from audit.cli.common import plain_errors, show

commands = typer.Typer()

_MOST_NAMED = 5


@commands.command()
def request(
    file: File,
    ids: Annotated[Path, typer.Option(metavar="FILE", help="The ids of those who asked.")],
    reference: Annotated[str, typer.Option(metavar="TEXT", help="The request's; no person's id.")],
    received: Annotated[str, typer.Option(metavar="YYYY-MM-DD", help="When the request came.")],
    never_in_data: Annotated[
        bool, typer.Option("--never-in-data", help="Ids that the table has not never had rows.")
    ] = False,
    consent: Annotated[
        bool, typer.Option("--consent", help="Log new consent, which ends these people's requests.")
    ] = False,
) -> None:
    """Log a request for erasure in the ledger, before its rows leave the table."""
    from audit.storage.keyed_hash import key_path
    from reports.text.ledger_wording import people

    with plain_errors():
        done = audit.request(
            file,
            ids,
            reference=reference,
            received=received,
            never_in_data=never_in_data,
            consent=consent,
        )
    if done.is_new:
        typer.echo(f"Started {done.ledger}. Back up {key_path()}: only that key opens it.")
    if not done.entries:
        typer.echo("The ledger has this already. Nothing was changed.")
    elif consent:
        typer.echo(f"Logged new consent of {people(done.people)}. Their rows may be used again.")
    else:
        absent = f", and {done.never_in_data:,} never in the data" if done.never_in_data else ""
        typer.echo(f"Logged {people(done.people)}{absent}. The answer is due by {done.due}.")
    if done.people and not consent:
        typer.echo("To serve it, train without them and run certify --method retrain.")


@commands.command()
def ledger(
    file: File,
    out: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Folder for the register, to sign.")
    ] = None,
    head: Annotated[
        list[str] | None,
        typer.Option(metavar="HASH", help="From a certificate; the ledger must have had it."),
    ] = None,
) -> None:
    """Check the ledger, and show which requests are open, due, overdue and served."""
    with plain_errors():
        show(audit.ledger(file, out, heads=head or ()), out)
        say_what_is_kept(file)


def say_what_is_kept(file: Path) -> None:
    from audit.api.ledger import leftovers
    from audit.storage.files import place
    from reports.text.formats import counted, escaped

    kept = leftovers(file)
    if kept.cached:
        size = sum(path.stat().st_size for path in kept.cached) / 1e6
        typer.echo(
            f"The cache in {place('')} keeps {counted(len(kept.cached), 'file')} ({size:,.1f} MB) "
            "of models and results by person, which may show those who were served. Purging one "
            "report leaves those from earlier versions of the table; to delete all, run: "
            "unlearn-audit purge --all"
        )
    if kept.models:
        more = len(kept.models) - _MOST_NAMED
        names = ", ".join(map(str, kept.models[:_MOST_NAMED])) + f" and {more:,} more" * (more > 0)
        typer.echo(escaped(f"These models may still remember them; delete them: {names}"))

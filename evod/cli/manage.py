"""Commands that act through the database, with the daemon up or down."""

from collections.abc import Collection
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

import evod
from evod.cli import options

if TYPE_CHECKING:
    from evod.store.trim import Freed


def report_status(lab: "evod.Lab", names: Collection[str]) -> None:
    rows = [row for row in lab.status() if row["name"] in names or row["series"] in names]
    for row in rows:
        click.echo(f"{row['name']}: {row['status']}, at trial {row['trials']:,}")
    if any(row["status"] == "queued" and not row["daemon_alive"] for row in rows):
        click.echo("No daemon is running. `evod start` will take it up.", err=True)


@click.command()
@click.argument("name")
@options.with_lab
def pause(lab: "evod.Lab", name: str) -> None:
    """Set an experiment aside, with its winner confirmed."""
    lab.pause(name)
    report_status(lab, [name])


@click.command()
@click.argument("name")
@options.budget
@options.with_lab
def resume(lab: "evod.Lab", name: str, **budget: Any) -> None:
    """Go on with a paused, failed or finished experiment.

    A budget is the total, with what has been used.

    \b
        evod resume xor --trials 10000
    """
    lab.resume(name, **budget)
    report_status(lab, [name])


@click.command()
@options.database
def stop(url: str | None, config: Path | None) -> None:
    """End the daemon that is running now, on whichever host."""
    from evod.api.config import find_url
    from evod.store.database import Database

    lab = evod.Lab(Database.open(find_url(url, config), migrate=False))  # It may be an older one.
    click.echo("The daemon has stopped." if lab.stop() else "No daemon is running.")


@click.command()
@click.argument("name")
@click.option("--yes", "-y", is_flag=True, help="Do not ask first.")
@options.with_lab
def delete(lab: "evod.Lab", name: str, yes: bool) -> None:
    """Remove an experiment, or a series, with all of its history."""
    rows = lab.status(name)
    what = name if len(rows) == 1 else f"the {len(rows)} repeats of {name}"
    if not yes:
        trials = sum(row["trials"] for row in rows)
        click.confirm(f"Delete {what}, with {trials:,} trials, for good?", abort=True, err=True)
    _report_space(f"Deleted {what}.", lab.delete(name))


@click.command()
@click.argument("name", required=False)
@click.option("--yes", "-y", is_flag=True, help="Do not ask first.")
@options.with_lab
def trim(lab: "evod.Lab", name: str | None, yes: bool) -> None:
    """Free space: drop the single evaluations of individuals that have died.

    Their summaries, their lineage and each trial's mean stay, and runs go on as they would have.
    With no NAME, every experiment is trimmed.
    """
    lab.status(name)  # A wrong name is refused before the question.
    if not yes:
        question = f"Drop the single evaluations of the dead of {name or 'every experiment'}?"
        click.confirm(question, abort=True, err=True)
    freed = lab.trim(name)
    _report_space(f"Dropped {freed['evaluations']:,} evaluations.", freed)


def _report_space(done: str, freed: "Freed") -> None:
    from rich.filesize import decimal

    before, after = decimal(freed["bytes_before"]), decimal(freed["bytes_after"])
    click.echo(f"{done} The database went from {before} to {after}.")
    if not freed["complete"]:
        click.echo(
            "Some space has not gone back to the disk, most likely because another program is "
            "reading. When that has ended, `evod trim` gives it back.",
            err=True,
        )


@click.command()
@click.argument("destination")
@options.with_lab
def backup(lab: "evod.Lab", destination: str) -> None:
    """Copy the database, even while it is in use.

    DESTINATION is a new SQLite file or the URL of an empty Postgres database, so this also moves
    runs from one kind to the other.

    \b
        evod backup monday.db
    """
    lab.backup(destination)
    click.echo("Copied. Runs resume from the copy as they would from the original.")

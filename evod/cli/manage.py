"""Commands that act through the database, with the daemon up or down."""

from collections.abc import Collection
from typing import Any

import click

import evod
from evod.cli import options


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
@options.with_lab
def stop(lab: "evod.Lab") -> None:
    """End the daemon that is running now, on whichever host."""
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
    lab.delete(name)
    click.echo(f"Deleted {what}.")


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

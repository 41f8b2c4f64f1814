"""`evod report`: a search as one page."""

from pathlib import Path

import click

import evod
from evod.cli import options


@click.command()
@click.argument("names", metavar="NAME...", nargs=-1, required=True)
@click.argument("file", metavar="FILE.html", type=options.FILE)
@options.with_lab
def report(lab: "evod.Lab", names: tuple[str, ...], file: Path) -> None:
    """Write one offline page about a search and its winner.

    Several names, or the seeds of a series, are compared.

    \b
        evod report penguins penguins.html
        evod report steady generational rivals.html
    """
    lab.report(names, file)
    click.echo(f"Wrote {file}.", err=True)

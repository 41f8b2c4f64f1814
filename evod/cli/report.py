"""`evod report` and `evod ui`: a search as one page to keep, and all of them as live pages."""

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


@click.command()
@click.option(
    "--port", type=click.IntRange(0, 65535), metavar="N", help="Default: 8989, or else a free one."
)
@options.database
def ui(port: int | None, url: str | None, config: Path | None) -> None:
    """Watch and question the experiments in a web browser.

    It prints the address to open, with a token in it. The page only reads, and only this computer
    can reach it. The daemon may be up or down.

    \b
        evod ui
        evod ui --port 9000 --url postgresql://localhost/evod
    """
    from evod.api.config import find_url
    from evod.store.database import Database
    from evod.ui.server import serve

    def announce(address: str) -> None:
        click.echo(address)
        click.echo(
            "Open that address in a browser. Ctrl-C ends this, and not the daemon.", err=True
        )

    database = Database(find_url(url, config))
    if database.file is None or database.file.exists():  # Else the page waits for a first run.
        Database.open(database.url)
    serve(lambda: evod.Lab(Database.open(database.url)), port, announce)

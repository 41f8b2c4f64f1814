"""The command behind `scripts/reproduce`."""

import os
from pathlib import Path
from tempfile import TemporaryDirectory

import click

from benchmarks.papers import baldwin, growth, innervator, noise, page, race, recipes
from benchmarks.papers.study import Study

PARTS = {
    "innervator": innervator.report,
    "race": race.report,
    "noise": noise.report,
    "growth": growth.report,
    "recipes": recipes.report,
    "baldwin": baldwin.report,
}


def cpu_seconds() -> float:
    """Of this process and its trainers."""
    return sum(os.times()[:4])


@click.command()
@click.argument("folder", required=False, type=click.Path(file_okay=False, path_type=Path))
@click.option("--only", multiple=True, type=click.Choice(list(PARTS)), help="Just this part.")
@click.option("--workers", type=click.IntRange(1), help="Trainers; by default one for each core.")
def reproduce(folder: Path | None, only: tuple[str, ...], workers: int | None) -> None:
    """Repeat the papers' experiments, and rewrite the tables and figures of docs/papers.md.

    Results are kept in FOLDER, if there is one: a second call then resumes, or only redraws.
    """
    with TemporaryDirectory() as scratch:
        folder = folder or Path(scratch)
        folder.mkdir(parents=True, exist_ok=True)
        for name in only or PARTS:
            click.echo(f"{name} ... ", nl=False, err=True)
            before = cpu_seconds()
            page.fill(PARTS[name](Study(name, folder, workers)))
            click.echo(f"{cpu_seconds() - before:.0f} CPU-seconds", err=True)
    click.echo(f"Wrote {page.PAGE}.")


if __name__ == "__main__":
    reproduce(prog_name="scripts/reproduce")

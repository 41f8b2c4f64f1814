"""`evod export`: a model as a file to take away."""

from pathlib import Path

import click

import evod
from evod.cli import options


@click.command()
@click.argument("name")
@click.argument("file", type=options.FILE)
@options.individual
@options.with_lab
def export(lab: "evod.Lab", name: str, file: Path, individual: int | None) -> None:
    """Write a model, with its preprocessing, as .json, .onnx or .c.

    \b
        evod export penguins penguins.c
    """
    model = lab[name].model(individual)
    model.export(file)
    size = model.model.network.connections
    click.echo(f"Wrote {file}: {size:,} connections, {len(model.columns):,} columns.", err=True)

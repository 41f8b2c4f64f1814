"""Commands for what people take away: predictions, models and reports."""

import sys
from pathlib import Path

import click

import evod
from evod.cli import options


@click.command()
@click.argument("name", metavar="NAME|MODEL.json")
@click.argument("data", type=options.FILE)
@options.individual
@options.as_json
@options.database
def predict(
    name: str,
    data: Path,
    individual: int | None,
    as_json: bool,
    url: str | None,
    config: Path | None,
) -> None:
    """Print a prediction for each row of a table, as CSV.

    The model is an experiment's, or one that was exported as JSON.

    \b
        evod predict penguins new.csv > species.csv
    """
    from evod.tasks.tables.predict import write_csv

    if name.lower().endswith(".json"):
        model = evod.load_model(name)
    else:
        model = evod.open(url, config=config)[name].model(individual)
    predictions = model.predictions(data)
    if as_json:
        from evod.cli import answers
        from evod.store.questions import Answer

        columns = predictions.columns()
        rows = zip(*(values.tolist() for values in columns.values()), strict=True)
        answers.as_json(Answer(list(columns), rows))
    else:
        write_csv(predictions, sys.stdout.buffer)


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

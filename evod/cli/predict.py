"""Commands that apply a model to a table."""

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
    from evod.problems.tables.predict import write_csv

    if name.lower().endswith(".json"):
        model = evod.load_model(name)
    else:
        model = evod.open(url, config=config)[name].model(individual)
    predictions = model.predictions(data)
    if as_json:
        from evod.cli import row_output
        from evod.store.readonly_sql import Answer

        columns = predictions.columns()
        rows = zip(*(values.tolist() for values in columns.values()), strict=True)
        row_output.as_json(Answer(list(columns), rows))
    else:
        write_csv(predictions, sys.stdout.buffer)

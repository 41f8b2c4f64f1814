"""Commands that apply a model to a table."""

import os
import sys
from pathlib import Path
from typing import Any

import click

import evod
from evod.cli import options, table_options
from evod.core.errors import InputError

_model_and_data = options.group(
    click.argument("name", metavar="NAME|MODEL.json"),
    click.argument("data", type=options.FILE),
    options.individual,
    table_options.decision_rule,
    table_options.reading,
    options.as_json,
    options.database,
)


def _model(name: str, arguments: dict[str, Any]) -> "evod.Predictor":
    """Takes its own options out of `arguments`."""
    # Before NumPy is loaded. On networks this small, its threads would only spin.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    url, config = arguments.pop("url"), arguments.pop("config")
    choice = {key: arguments.pop(key) for key in ("individual", "recall", "precision", "positive")}
    if not name.lower().endswith(".json"):
        return evod.open(url, config=config)[name].model(**choice)
    if given := options.given(choice):
        raise InputError(
            f"{name} has one network and one decision rule. Give --{min(given)} to `evod export`."
        )
    return evod.load_model(name)


@click.command()
@_model_and_data
@click.option("--keep", multiple=True, metavar="COLUMN", help="Copy it out. May be repeated.")
@click.option("--mark", is_flag=True, help="Add `outside`: 1 for rows unlike any that it knows.")
def predict(
    name: str, data: Path, as_json: bool, keep: tuple[str, ...], mark: bool, **arguments: Any
) -> None:
    """Print a prediction for each row of a table, as CSV.

    The model is an experiment's, or one that was exported as JSON. For standard input, give -.

    \b
        evod predict penguins new.csv --keep "Individual ID" > species.csv
    """
    model = _model(name, arguments)
    from evod.problems.tables.writing import write_csv, write_json

    cells = model.predictions(data, keep, **options.given(arguments)).cells(mark)
    (write_json if as_json else write_csv)(cells, sys.stdout.buffer)


@click.command()
@_model_and_data
def score(name: str, data: Path, as_json: bool, **arguments: Any) -> None:
    """Score a model on a table that holds the target.

    \b
        evod score penguins next_season.csv --individual 17
    """
    from evod.cli.printing import print_json, say
    from evod.problems.tables.verdict_text import score_lines

    model = _model(name, arguments)
    found = model.score(data, **options.given(arguments))
    if as_json:
        print_json(found)
    else:
        say(*score_lines(found))

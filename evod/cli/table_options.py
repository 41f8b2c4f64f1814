"""The options of `run` and `submit` that are about a table. Each is a key of its settings."""

import click

from evod.cli import options

all_of_them = options.group(
    click.option("--target", metavar="COLUMN", help="The column to predict: a name or a number."),
    click.option("--holdout", type=float, help="The share of rows to seal. Default: 0.2."),
    click.option("--drop", multiple=True, metavar="COLUMN", help="Leave out. May be repeated."),
    click.option(
        "--categorical",
        multiple=True,
        metavar="COLUMN",
        help="Read as categories. May be repeated.",
    ),
    click.option(
        "--numeric", multiple=True, metavar="COLUMN", help="Keep as numbers. May be repeated."
    ),
    click.option(
        "--kind",
        type=click.Choice(["classification", "regression"], case_sensitive=False),
        help="Overrides what the target looks like.",
    ),
)

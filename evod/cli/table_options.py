"""The options that are about a table. For `run` and `submit`, each is an experiment's key."""

from typing import Any

import click

from evod.cli import options


def _once(_context: click.Context, option: click.Parameter, values: tuple[Any, ...]) -> Any:
    if len(set(values)) > 1:
        raise click.BadParameter(f"it is given {len(values)} times, but takes one.", param=option)
    return values[0] if values else None


def _column(name: str, help: str) -> Any:
    return click.option(name, metavar="COLUMN", multiple=True, callback=_once, help=help)


def _repeated(name: str, metavar: str, help: str) -> Any:
    return click.option(name, metavar=metavar, multiple=True, help=f"{help} May be repeated.")


def _choice(name: str, choices: list[str], help: str) -> Any:
    return click.option(name, type=click.Choice(choices, case_sensitive=False), help=help)


reading = options.group(
    click.option("--separator", metavar="CHAR", help="Between cells: a character, tab or spaces."),
    click.option("--charset", metavar="NAME", help="The text's encoding, such as cp1250."),
    click.option("--sheet", metavar="NAME", help="The sheet of a workbook."),
    click.option("--header", type=click.IntRange(0), metavar="ROW", help="Its row, or 0 for none."),
    _choice("--decimal", [".", ","], "The decimal mark."),
    _choice("--date-order", ["dmy", "mdy"], "Whether the day or the month comes first."),
    _repeated("--missing", "[COLUMN=]CODE", "A code, such as -200, for a missing value."),
)

decision_rule = options.group(
    click.option("--recall", type=float, metavar="SHARE", help="Find this share of one class."),
    click.option(
        "--precision", type=float, metavar="SHARE", help="Or be right about it this often."
    ),
    click.option("--positive", metavar="CLASS", help="That class. Default: the rarest."),
)

all_of_them = options.group(
    _column("--target", "The column to predict: a name or a number."),
    click.option("--holdout", type=float, help="The share of rows to seal. Default: 0.2."),
    click.option(
        "--test",
        type=click.Path(dir_okay=False, resolve_path=True),
        help="Rows to test on, in place of sealed ones.",
    ),
    _column("--group", "Keep rows with one value of it, such as a subject, together."),
    _column("--order", "Seal the rows that are latest by it."),
    _choice("--split", ["auto", "random"], "With random, rows are taken to be independent."),
    _repeated("--drop", "COLUMN", "Leave out."),
    _repeated("--categorical", "COLUMN", "Read as categories."),
    _repeated("--numeric", "COLUMN", "Keep as numbers."),
    _choice("--kind", ["classification", "regression"], "Overrides what the target looks like."),
    reading,
    _repeated("--not-missing", "[COLUMN=]WORD", "A word, such as NA, that is a category."),
    _choice("--case", ["keep", "ignore"], "Whether mV and MV are different categories."),
    click.option("--max-connections", type=int, metavar="N", help="The most weights and biases."),
    click.option("--max-columns", type=int, metavar="N", help="The most columns to read."),
    click.option("--max-bytes", type=int, metavar="N", help="The most flash for its integer C."),
)

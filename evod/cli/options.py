"""Options that several commands share."""

from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import Any

import click

import evod

Command = Callable[..., Any]
FILE = click.Path(dir_okay=False, path_type=Path)

url = click.option(
    "--url",
    metavar="URL",
    help="The database: a SQLite file or a Postgres URL. Default: EVOD_URL, the config's, evod.db.",
)
as_json = click.option("--json", "as_json", is_flag=True, help="Print JSON.")
individual = click.option("--individual", type=int, metavar="ID", help="Default: the winner.")
workers = click.option(
    "--workers", type=click.IntRange(min=1), metavar="N", help="Trainers. Default: one a core."
)


def group(*options: Callable[[Command], Command]) -> Callable[[Command], Command]:
    def apply(command: Command) -> Command:
        for option in reversed(options):
            command = option(command)
        return command

    return apply


database = group(
    url, click.option("--config", type=FILE, help="The config file that names the database.")
)

budget = group(
    click.option("--time", metavar="DURATION", help="Budget of running time, such as 30s or 2h."),
    click.option("--trials", type=int, metavar="N", help="Budget of trials."),
    click.option(
        "--evaluations", type=int, metavar="N", help="Budget of trainings or calls, all told."
    ),
    click.option("--until", type=float, metavar="VALUE", help="End when this is clearly reached."),
    click.option("--work", type=float, metavar="N", help="Budget of connection updates."),
)


def with_lab(command: Command) -> Command:
    """Adds `--url` and `--config`, and passes the database that they name as `lab`."""

    @wraps(command)
    def opened(url: str | None, config: Path | None, **arguments: Any) -> None:
        lab = evod.open(url, config=config)
        with lab.database.damage_explained():
            command(lab, **arguments)

    return database(opened)


def _value(text: str) -> Any:
    import tomllib

    try:
        return tomllib.loads(f"value = {text}")["value"]
    except tomllib.TOMLDecodeError:
        return text  # A word needs no quotes.


def _axes(_context: click.Context, _option: click.Parameter, pairs: tuple[str, ...]) -> Any:
    if bad := [pair for pair in pairs if "=" not in pair]:
        raise click.BadParameter(f"{bad[0]!r} should read like search.population=20,100.")
    axes = (pair.split("=", 1) for pair in pairs)
    return {key: [_value(v) for v in text.strip("[]").split(",")] for key, text in axes} or None


sweep = click.option(
    "--sweep",
    multiple=True,
    metavar="KEY=A,B",
    callback=_axes,
    help="Make a study, with a variant for each value. May be repeated.",
)


def _nest(_context: click.Context, _option: click.Parameter, pairs: tuple[str, ...]) -> Any:
    settings: dict[str, Any] = {}
    for pair in pairs:
        key, equals, text = pair.partition("=")
        section, _, name = key.strip().rpartition(".")
        if not equals or not isinstance(settings.get(section, {}), dict):
            raise click.BadParameter(f"{pair!r} should read like search.population=100.")
        (settings.setdefault(section, {}) if section else settings)[name] = _value(text)
    return settings


settings = click.option(
    "--set",
    "settings",
    multiple=True,
    metavar="KEY=VALUE",
    callback=_nest,
    help="Any setting of an experiment, such as search.islands=4. May be repeated.",
)


def given(options: dict[str, Any]) -> dict[str, Any]:
    """Those that the user gave."""
    return {key: value for key, value in options.items() if value not in (None, ())}

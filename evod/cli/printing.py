"""Text for people. Names come from users, so no control character reaches the terminal."""

import json
from typing import Any

import click

from evod.core.errors import tame


def say(*lines: str) -> None:
    """A result, on standard output."""
    click.echo(tame("\n".join(lines)))


def note(text: str) -> None:
    click.echo(tame(text), err=True)


def print_json(value: Any) -> None:
    click.echo(json.dumps(value, indent=2))


def shortened(text: str, width: int) -> str:
    """It loses its middle, since the names of repeats differ at the end."""
    from rich.cells import cell_len

    kept, short = min(len(text), width), text
    while cell_len(short) > width and kept:
        kept -= 1
        short = f"{text[: (kept + 1) // 2]}\N{HORIZONTAL ELLIPSIS}{text[len(text) - kept // 2 :]}"
    return short

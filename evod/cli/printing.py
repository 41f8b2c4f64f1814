"""Text for people. Names come from users, so no control character reaches the terminal."""

import json
import re
from collections.abc import Iterable, Sequence
from typing import Any

import click

_CONTROL = re.compile(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]")


def tame(text: str) -> str:
    return _CONTROL.sub("\N{REPLACEMENT CHARACTER}", text)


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


def table(
    headings: Sequence[str], rows: Iterable[Sequence[str]], left: Sequence[int] = ()
) -> list[str]:
    """Lines in which the columns numbered in `left` are set left and the others right."""
    from rich.cells import cell_len

    cells = [headings, *rows]
    widths = [max(map(cell_len, column)) for column in zip(*cells, strict=True)]

    def padded(column: int, text: str) -> str:
        gap = " " * (widths[column] - cell_len(text))
        return text + gap if column in left else gap + text

    return ["  ".join(padded(*cell) for cell in enumerate(row)).rstrip() for row in cells]

"""Figures and tables as text, for the terminal and the report alike. Quick to import."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

Row = Mapping[str, Any]
"""A result, as the API returns it."""


def figure(value: float | None) -> str:
    """To four digits."""
    if value is None:
        return "-"
    return f"{value:,.0f}" if 1000 <= abs(value) <= 1e9 else f"{value:.4g}"


def score_text(score: float | None, metric: str | None) -> str:
    if score is None or metric is None:
        return figure(score)
    return f"{score:z.3f}" if metric == "R²" else f"{score:.1%}"


def duration(seconds: float | None) -> str:
    if seconds is None:
        return "-"
    for size, unit in (86400, "d"), (3600, "h"), (60, "m"):
        if seconds >= 1.5 * size:
            return f"{seconds / size:.1f}{unit}"
    return f"{seconds:.0f}s"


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


def indented(lines: Iterable[str]) -> list[str]:
    return [f"    {line}" for line in lines]

"""An ancestry as a table, newest first, with the lines of descent drawn beside it."""

from collections.abc import Mapping, Sequence
from itertools import count
from typing import Any

from matplotlib.figure import Figure
from matplotlib.patches import Circle, PathPatch, Rectangle
from matplotlib.path import Path

from evod.core.wording import figure
from evod.report.pictures import Sheet, text_width
from evod.report.style import FAINT, INK, MUTED, colour, plain, signed

MOST_ROWS = 60
MARGIN, ROW, LANE, GUTTER, FONT = 12, 17, 10, 16, 8.5
"""In points."""

_HEADINGS = ("individual", "operator", "connections", "TSSE", "gain", "change")
_WORDY = ("operator", "change")

Row = Mapping[str, Any]


def draw_lineage(rows: Sequence[Row]) -> Figure:
    """The nearest `MOST_ROWS` of an individual's ancestry.

    A row has `individual`, `depth`, `parents`, `operator`, `connections`, `tsse`, `gain` and
    `change`. A positive gain is an improvement. Parents need not have rows of their own.
    """
    nearest = sorted(rows, key=lambda row: row["depth"])[:MOST_ROWS]
    # Ids follow the order of birth, so this puts each parent below all its children.
    shown = sorted(nearest, key=lambda row: -row["individual"])
    lanes = _lanes(shown)
    cells = [_HEADINGS, *map(_cells, shown)]
    widths = [max(text_width(text, FONT) for text in column) for column in zip(*cells, strict=True)]
    left = MARGIN + LANE * (max(lanes.values()) + 2)
    width = left + sum(widths) + GUTTER * (len(widths) - 1) + MARGIN + 4
    omitted = len(rows) - len(shown)
    sheet = Sheet(width, 2 * MARGIN + ROW * (len(cells) + bool(omitted)))

    for line, texts in enumerate(cells):
        x, y = float(left), _height(line)
        if line % 2:
            band = Rectangle((MARGIN, y - ROW / 2), width - 2 * MARGIN, ROW, fc=FAINT, zorder=0)
            sheet.axes.add_patch(band)
        for heading, text, room in zip(_HEADINGS, texts, widths, strict=True):
            ink = colour(shown[line - 1]["gain"]) if heading == "gain" else INK
            anchor, side = (x, "left") if heading in _WORDY else (x + room, "right")
            sheet.write(anchor, y, text, FONT, ha=side, color=ink if line else MUTED)
            x += room + GUTTER
    if omitted:
        sheet.write(left, _height(len(cells)), f"and {omitted:,} more", FONT, color=MUTED)
    _draw_descent(sheet, shown, lanes)
    return sheet.figure


def _cells(row: Row) -> tuple[str, ...]:
    return (
        str(row["individual"]),
        plain(row["operator"]),
        f"{row['connections']:,}",
        figure(row["tsse"]),
        "" if row["gain"] is None else signed(row["gain"]),
        plain(row["change"], 64),
    )


def _height(line: int) -> float:
    return MARGIN + ROW * (line + 0.5)


def _lanes(rows: list[Row]) -> dict[int, int]:
    """Each individual's lane, which it holds from its newest child's row down to its own."""
    present = {row["individual"] for row in rows}
    lanes: dict[int, int] = {}
    held: set[int] = set()
    for row in rows:
        free = (lane for lane in count() if lane not in held)
        if row["individual"] not in lanes:
            lanes[row["individual"]] = next(free)
        own = lanes[row["individual"]]
        held.discard(own)
        for parent in row["parents"]:
            if parent in present and parent not in lanes:
                lanes[parent] = next(free) if own in held else own
                held.add(lanes[parent])
    return lanes


def _draw_descent(sheet: Sheet, rows: list[Row], lanes: dict[int, int]) -> None:
    places = {
        row["individual"]: (MARGIN + LANE * (lanes[row["individual"]] + 1), _height(line))
        for line, row in enumerate(rows, 1)
    }
    for row in rows:
        x, y = places[row["individual"]]
        for parent in row["parents"]:
            if parent in places:
                lane, end = places[parent]
                turn = [(x, y), (lane, y), (lane, y + ROW * 0.6), (lane, end)]
                path = Path(turn, [Path.MOVETO, Path.CURVE3, Path.CURVE3, Path.LINETO])
                sheet.axes.add_patch(PathPatch(path, fill=False, ec=MUTED, lw=0.9))
            else:
                sheet.axes.plot([x, x - 6], [y, y + 8], ":", color=MUTED, lw=0.9)
        dot = Circle((x, y), 3.8, fc=colour(row["gain"]), ec="white", lw=0.8, zorder=3)
        sheet.axes.add_patch(dot)

"""Relatives as a table, newest first, with the lines of descent drawn beside it."""

from collections.abc import Sequence
from itertools import accumulate, count

from evod.core.objective import Objective
from evod.core.wording import Row
from evod.views.figures.figure import Figure, Spec, diagram, marks
from evod.views.style import FAINT, INK, MUTED, PAPER, POSITIVE, colour, plain, signed

MOST_ROWS = 60
ROW, LANE, LETTER, GUTTER = 26, 13, 6.6, 22
"""In pixels."""

_WORDY = ("operator", "change")


def family_tree(rows: Sequence[Row], objective: Objective) -> Figure:
    """The nearest `MOST_ROWS` of rows like `Reader.lineage`'s. A child's depth is -1."""
    nearest = sorted(rows, key=lambda row: abs(row["depth"]))[:MOST_ROWS]
    # Ids follow the order of birth, so this puts each parent below all its children.
    shown = sorted(nearest, key=lambda row: -row["individual"])
    lanes = _lanes(shown)
    cells = [_cells(row, objective) for row in shown]
    columns = {name: [row[name] for row in cells] for name in cells[0]}
    columns = {name: texts for name, texts in columns.items() if any(texts)}
    widths = [LETTER * max(map(len, [name, *texts])) for name, texts in columns.items()]
    left = LANE * (max(lanes.values()) + 2.5)
    *starts, width = accumulate([room + GUTTER for room in widths], initial=left)

    words: list[Spec] = []
    for (name, texts), x, room in zip(columns.items(), starts, widths, strict=True):
        side = {"x": x, "align": "left"} if name in _WORDY else {"x": x + room, "align": "right"}
        words.append(side | {"y": ROW / 2, "text": name, "fill": MUTED, "fontWeight": 400})
        for line, (row, text) in enumerate(zip(shown, texts, strict=True), 1):
            ink = {"gain": colour(row["gain"]), "change": MUTED}.get(name, INK)
            look = {"fill": ink, "fontWeight": 400 if row["depth"] or name == "change" else 700}
            words.append(side | look | {"y": ROW * (line + 0.5), "text": text})
    if omitted := len(rows) - len(shown):
        more = {"x": left, "y": ROW * (len(shown) + 1.5), "text": f"and {omitted:,} more"}
        words.append(more | {"align": "left", "fill": MUTED, "fontWeight": 400})

    bands = [
        {"y": ROW * line, "individual": row["individual"], "tip": f"individual {row['individual']}"}
        | {
            "fill": FAINT if row["depth"] else POSITIVE,
            "fillOpacity": line % 2 if row["depth"] else 0.14,
        }
        for line, row in enumerate(shown, 1)
    ]
    lines, dots = _descent(shown, lanes)
    spec = diagram(
        marks("rect", bands, x=0, width=width, height=ROW, cornerRadius=4, cursor="pointer"),
        marks("path", lines, stroke=MUTED, strokeWidth=1.2),
        marks("symbol", dots, stroke=PAPER, strokeWidth=1.5),
        marks("text", [word for word in words if word["text"]], fontSize=12),
    )
    return Figure(spec | {"width": width, "height": ROW * (len(shown) + 1)})


def _cells(row: Row, objective: Objective) -> dict[str, str]:
    return {
        "individual": str(row["individual"]),
        "operator": plain(row["operator"]),
        "connections": f"{row['connections']:,}" if "connections" in row else "",
        objective.name: objective.text(row["fitness"]),
        "gain": "" if row["gain"] is None else signed(row["gain"]),
        "change": plain(row["change"], 64),
    }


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


def _descent(rows: list[Row], lanes: dict[int, int]) -> tuple[list[Spec], list[Spec]]:
    """A parent that has no row gets a faint stub."""
    places = {
        row["individual"]: (LANE * (lanes[row["individual"]] + 1), ROW * (line + 0.5))
        for line, row in enumerate(rows, 1)
    }
    lines, dots = [], []
    for row in rows:
        x, y = places[row["individual"]]
        for parent in row["parents"]:
            if parent in places:
                lane, end = places[parent]
                path = f"M{x},{y}Q{lane},{y} {lane},{y + ROW * 0.6}V{end}"
                lines.append({"path": path, "opacity": 1})
            else:
                lines.append({"path": f"M{x},{y}l-8,10", "opacity": 0.4})
        size = 100 if row["depth"] else 190
        dots.append({"x": x, "y": y, "fill": colour(row["gain"]), "size": size})
    return lines, dots

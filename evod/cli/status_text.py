"""The status of experiments as text that fits 80 columns."""

from collections.abc import Sequence
from statistics import median
from typing import TYPE_CHECKING

from evod.cli.printing import say, shortened
from evod.cli.status_notes import space_line, waits
from evod.core.wording import duration, figure, table

if TYPE_CHECKING:
    from evod import Lab
    from evod.results.status import DaemonState, StatusRow

_EMPTY = "There are no experiments. Add some with `evod submit`."
_LISTED_REPEATS = 5
"""A longer series is shown by its summary alone, unless it is asked for by name."""


def daemon_line(daemon: "DaemonState | None") -> str:
    if daemon is None:
        return "No daemon is running. Start one with `evod start`."
    count = daemon["trainers"]
    trainers = f"{count} trainer{'s' * (count != 1)}, {daemon['busy']:.0%} busy"
    if daemon["silence"] > 60:
        trainers = f"silent for {duration(daemon['silence'])}. See its log."
    return f"Daemon {daemon['pid']} on {daemon['host']}: {trainers}"


def best_text(rows: "Sequence[StatusRow]") -> str:
    """The confirmed result or, until there is one, the leader's figure. Of several, the median."""
    values = [row["fitness"] for row in rows if row["fitness"] is not None]
    label = "score" if rows[0]["score"] is not None else rows[0]["objective"]
    return f"{label} {figure(median(values))}" if values else "-"


def _state(row: "StatusRow") -> str:
    return (
        "interrupted" if row["status"] == "running" and not row["daemon_alive"] else row["status"]
    )


def _cells(name: str, rows: "Sequence[StatusRow]") -> tuple[str, ...]:
    states = {_state(row) for row in rows}
    done = sum(row["status"] == "done" for row in rows)
    left = [row["seconds_left"] for row in rows if row["seconds_left"] is not None]
    rate = sum(row["rate"] or 0.0 for row in rows)
    return (
        name,
        states.pop() if len(states) == 1 else f"{done}/{len(rows)} done",
        f"{sum(row['progress'] for row in rows) / len(rows):.0%}",
        f"{sum(row['trials'] for row in rows):,}",
        f"{rate:,.{0 if rate >= 10 else 2}f}" if rate else "-",
        duration(max(left, default=None)),
        best_text(rows),
    )


def status_lines(
    rows: "Sequence[StatusRow]", *, every_repeat: bool = False, width: int | None = None
) -> list[str]:
    """Names are shortened only to keep within a `width`."""
    groups: dict[tuple[str, bool], list[StatusRow]] = {}
    for row in rows:
        groups.setdefault((row["series"] or row["name"], bool(row["series"])), []).append(row)
    cells = []
    for (name, is_series), members in groups.items():
        cells.append(_cells(f"{name} x{len(members)}" if is_series else name, members))
        is_short = len(members) <= _LISTED_REPEATS
        is_asked_for = every_repeat and len(groups) == 1
        if is_series and (is_asked_for or (is_short and not members[0]["study"])):
            cells += [_cells(f"  {row['name']}", [row]) for row in members]
    headings = "experiment", "status", "budget", "trials", "trials/s", "left", "best"
    failures = [
        f"{row['name']} {'failed' if row['status'] == 'failed' else 'waits'}: {row['reason']}"
        for row in rows
        if row["reason"]
    ]
    if width:
        figures = table(headings[1:], (row[1:] for row in cells), left=(0, 5))
        room = max(width - 2 - max(map(len, figures)), len(headings[0]))
        cells = [(shortened(name, room), *rest) for name, *rest in cells]
    return table(headings, cells, left=(0, 1, 6)) + failures + waits(rows)


def running_first(rows: "Sequence[StatusRow]") -> "list[StatusRow]":
    order = "running", "failed", "queued", "paused", "done"
    return sorted(rows, key=lambda row: order.index(row["status"]))


def screenful(
    rows: "Sequence[StatusRow]", width: int, height: int, *, every_repeat: bool = False
) -> list[str]:
    """The status within a terminal's size. If it does not all fit, the running come first."""
    if not rows:
        return [_EMPTY]
    lines = status_lines(rows, every_repeat=every_repeat, width=width)
    if len(lines) <= height:
        return lines
    lines = status_lines(running_first(rows), every_repeat=every_repeat, width=width)
    shown = lines[: max(height - 1, 1)]
    return [*shown, f"and {len(lines) - len(shown):,} more lines: see `evod status`"]


def print_status(lab: "Lab", name: str | None) -> None:
    rows = lab.status(name)
    lines = status_lines(rows, every_repeat=bool(name)) if rows else [_EMPTY]
    say(daemon_line(lab.daemon()), space_line(lab.space()), *lines)

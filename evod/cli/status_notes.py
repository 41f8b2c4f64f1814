"""What `status` says besides its table."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from evod.core.wording import duration

if TYPE_CHECKING:
    from evod.results.status import StatusRow
    from evod.store.space import Space

LONG_WAIT = 3.0
"""Seconds after which a run with nothing to show says why."""


def space_line(space: "Space") -> str:
    from rich.filesize import decimal

    line, growth, free = f"Database: {decimal(space['bytes'])}", space["growth"], space["free"]
    if growth and growth * 60 >= 1000:
        line += f", growing by {decimal(round(growth * 60))} a minute"
        if free is not None and free < growth * 86400:
            line += f"; disk full in {duration(free / growth)}"
    return line


def waits(rows: "Sequence[StatusRow]") -> list[str]:
    """Why runs stand at 0% or at 100%."""
    waiting: dict[str, list[str]] = {}
    for row in rows:
        if reason := _wait(row):
            waiting.setdefault(reason, []).append(row["name"])
    return [
        f"{first}{f' and {len(others):,} more' if others else ''}: {reason}"
        for reason, (first, *others) in waiting.items()
    ]


def _wait(row: "StatusRow") -> str | None:
    if row["status"] != "running" or not row["daemon_alive"] or row["reason"]:
        return None
    if not row["trials"]:
        is_late = row["seconds"] > LONG_WAIT or row["progress"] >= 1
        return "waiting for the first trial to end" if is_late else None
    return "the budget is used; choosing and measuring the winner" if row["progress"] >= 1 else None

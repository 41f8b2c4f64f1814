"""`evod status --watch`: every experiment, its progress and its front, kept up to date."""

import sys
import time
from contextlib import suppress

from rich.cells import cell_len, set_cell_size
from rich.console import Console
from rich.live import Live
from rich.text import Text

from evod.api.experiment import Experiment
from evod.api.lab import Lab
from evod.cli.printing import say, shortened
from evod.cli.result_text import thinned
from evod.cli.status_text import daemon_line, running_first, screenful
from evod.core.errors import InputError, tame
from evod.core.wording import figure
from evod.results.status import StatusRow
from evod.store.database import Unavailable

REDRAW, APPEND = 1.0, 10.0
"""Seconds between looks, for a terminal and for a pipe or a file."""
NAME = 20
"""The most columns of a name beside its front."""


def watch_status(lab: Lab, name: str | None) -> None:
    view, console = View(lab, name), Console()
    lab.status(name)  # A wrong name is refused before the screen is taken over.
    with suppress(KeyboardInterrupt):
        if sys.stdout.isatty() and not console.is_dumb_terminal:
            _redraw(view, console)
        else:
            _append(view)


def _redraw(view: "View", console: Console) -> None:
    with Live(console=console, auto_refresh=False, screen=True) as live:
        while True:
            text = tame("\n".join(view.lines(*console.size)))
            live.update(Text(text, no_wrap=True, overflow="ellipsis"), refresh=True)
            time.sleep(REDRAW)


def _append(view: "View") -> None:
    last: list[str] = []
    while True:
        if last != (last := view.lines(80, sys.maxsize)):
            say(time.strftime("%H:%M:%S"), *last, "")
        time.sleep(APPEND)


class View:
    """A front is read again only when its experiment has moved on."""

    def __init__(self, lab: Lab, name: str | None) -> None:
        self._lab, self._name = lab, name
        self._fronts: dict[tuple[str, int, float, int], str] = {}

    def lines(self, width: int, height: int) -> list[str]:
        try:
            rows, lines = self._lab.status(self._name), [daemon_line(self._lab.daemon())]
            repeats_last = sorted(rows, key=lambda row: row["series"] is not None)
            begun = [row for row in running_first(repeats_last) if row["trials"]]
            # However many experiments there are, some of the screen is left for fronts.
            kept = min(len(begun), height // 4)
            room = height - 1 - (kept + 2 if kept else 0)
            lines += screenful(rows, width, room, every_repeat=bool(self._name))
            return lines + self._front_lines(begun[: max(height - len(lines) - 2, 0)], width)
        except Unavailable as error:
            return [str(error)]

    def _front_lines(self, rows: list[StatusRow], width: int) -> list[str]:
        if not rows:
            return []
        indent = min(max(cell_len(row["name"]) for row in rows), NAME)
        room, known, self._fronts = width - indent - 2, self._fronts, {}
        lines = ["", "Fronts, as size or cost: fitness. * marks the winner."]
        for row in rows:
            key = row["name"], row["trials"], row["seconds"], room
            with suppress(InputError):  # It was deleted just now.
                front = known.get(key) or _front_text(self._lab[row["name"]], room)
                self._fronts[key] = front
                lines.append(f"{set_cell_size(shortened(row['name'], indent), indent)}  {front}")
        return lines


def _front_text(experiment: Experiment, width: int) -> str:
    """As many of its members as fit."""
    objective, rows = experiment.problem.objective, experiment.front()
    for most in range(max(width // 6, 2), 1, -1):
        text = "  ".join(
            f"{'*' * row['recommended']}{figure(row.get('cost', row.get('connections')))}: "
            + objective.text(row["fitness"])
            for row in thinned(rows, most)
        )
        if len(text) <= width:
            break
    return text or "every member has failed"

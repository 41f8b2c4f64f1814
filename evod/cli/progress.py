"""The daemon's log and progress on standard error: live on a terminal, else in plain lines."""

import logging
import sys
import time
from collections.abc import Callable, Collection, Iterator
from contextlib import ExitStack, contextmanager, suppress

from evod.api.lab import Lab
from evod.api.running import Watch
from evod.cli.status_text import screenful, status_lines
from evod.core.errors import EvodError, tame

log = logging.getLogger(__name__)

LOG_EVERY = 10.0
"""Seconds between plain progress lines at first. The gap doubles, up to ten minutes."""


class _Lines(logging.Handler):
    """Writes to the `sys.stderr` of the moment, which a live display replaces with its own."""

    def emit(self, record: logging.LogRecord) -> None:
        with suppress(OSError):  # A full disk or a closed pipe must not stop the daemon.
            stamp = [] if record.name == "evod.summary" else [time.strftime("%H:%M:%S")]
            print(*stamp, tame(record.getMessage()), file=sys.stderr, flush=True)


@contextmanager
def progress_shown() -> Iterator[Callable[[Collection[str] | None], Watch]]:
    """Gives a function from the names of the experiments to show (None for all) to a watcher."""
    logger, handler = logging.getLogger("evod"), _Lines()
    logger.setLevel(logging.INFO)
    logger.addHandler(handler)
    with ExitStack() as stack:
        stack.callback(logger.removeHandler, handler)
        yield lambda names: _Progress(names, stack).update


class _Progress:
    def __init__(self, names: Collection[str] | None, stack: ExitStack) -> None:
        self._names, self._live = None if names is None else set(names), None
        self._gap = LOG_EVERY
        self._due = time.monotonic() + LOG_EVERY
        if sys.stderr.isatty():
            from rich.console import Console
            from rich.live import Live

            live = Live(console=Console(stderr=True), auto_refresh=False, transient=True)
            self._live, self._due = stack.enter_context(live), 0.0

    def update(self, lab: Lab) -> None:
        if time.monotonic() < self._due:
            return
        rows = []
        with suppress(EvodError):  # The daemon says what is wrong with the database.
            rows = [
                row
                for row in lab.status()
                if (
                    row["status"] == "running"
                    if self._names is None
                    else row["name"] in self._names
                )
            ]
        if self._live:
            from rich.text import Text

            width, height = self._live.console.size
            lines = screenful(rows, width, height - 1) if rows else []
            self._live.update(Text(tame("\n".join(lines)), no_wrap=True), refresh=True)
            self._due = time.monotonic() + (0.4 if rows else 2.0)
            return
        for line in status_lines(rows) if rows else []:
            log.info("%s", line)
        self._gap = min(2 * self._gap, 600.0) if rows else LOG_EVERY
        self._due = time.monotonic() + self._gap

"""`evod status --watch`: every experiment, its progress and its front, kept up to date."""

import time
from contextlib import suppress

from rich.console import Console
from rich.live import Live
from rich.text import Text

from evod.api.lab import Lab
from evod.cli.overview import daemon_line, status_lines
from evod.cli.printing import tame


def watch_status(lab: Lab, name: str | None) -> None:
    with suppress(KeyboardInterrupt), Live(console=Console(), auto_refresh=False) as live:
        while True:
            lines = [daemon_line(lab.daemon()), *status_lines(lab.status(name))]
            live.update(Text(tame("\n".join(lines)), no_wrap=True), refresh=True)
            time.sleep(0.5)

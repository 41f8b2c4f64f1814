"""How long a person waits for a command."""

import os
import time
from pathlib import Path
from statistics import median

from support import Processes, cli, trials_done, wait_for

from benchmarks.measuring import heading, new_database, row, seconds


def waiting_time(*arguments):
    return f"{median(seconds(lambda: cli(*arguments)) for _ in range(5)):.2f}"


def first_trial(url, *arguments, **options):
    """Seconds from the command until a new trial is stored."""
    before = trials_done(url) if "://" in url or Path(url).exists() else 0
    with Processes() as processes:
        started = time.perf_counter()
        processes.evod("run", "--task", "xor", "--url", url, *arguments, **options)
        wait_for(lambda: trials_done(url) > before)
        return time.perf_counter() - started


def main():
    cli("run", "--task", "xor")
    heading("command", "seconds")
    for arguments in ["--help"], ["status"], ["best", "xor"], ["lineage", "xor"]:
        row(f"`evod {' '.join(arguments)}`", waiting_time(*arguments))
    row(
        "first trial stored, warm cache",
        f"{median(first_trial(new_database()) for _ in range(3)):.2f}",
    )
    cold = os.environ | {"NUMBA_CACHE_DIR": str(Path("cache").resolve())}
    row("first trial stored, cold cache", f"{first_trial(new_database(), env=cold):.2f}")

"""End a trainer, and every process that it has started.

Most are in its process group. Those that have left it still carry its mark in their environment.
"""

import os
import signal
import sys
from contextlib import suppress

import psutil

MARK = "EVOD_TRAINER"


def end_all(group: int, mark: str) -> None:
    """May be called from one of them, which then ends last."""
    me = os.getpid()
    for process in psutil.process_iter():
        with suppress(psutil.Error, OSError):
            if process.pid != me and process.environ().get(MARK) == mark:
                process.kill()
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(group, signal.SIGKILL)


if __name__ == "__main__":
    end_all(os.getpgrp(), sys.argv[1])

"""Starting and ending a trainer process.

It is a `multiprocessing` process of loky's context, which does not import the main module again.
So a script needs no `__main__` guard.
"""

import os
import re
import secrets
import signal
import socket
import tempfile
from multiprocessing import Pipe, resource_tracker
from multiprocessing.connection import Connection
from typing import Any

import psutil
from loky.backend import get_context
from loky.backend import resource_tracker as loky_tracker

from evod.core.trial import Failure
from evod.daemon import descendants, trainer
from evod.daemon.messages import Death

_FROM_OUTSIDE = signal.SIGKILL, signal.SIGTERM, signal.SIGHUP, signal.SIGINT

# Trainers fill the cores already, and a sum must not depend on how many there are.
_ONE_THREAD = dict.fromkeys(["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"], "1")


class TrainerProcess:
    def __init__(self) -> None:
        self._mark = secrets.token_hex(16)
        self._last_words = tempfile.TemporaryFile()  # noqa: SIM115
        self.line, their_line = socket.socketpair()
        their_lifeline, self._lifeline = Pipe(duplex=False)
        environment = {key: os.environ.get(key, value) for key, value in _ONE_THREAD.items()}
        environment |= {descendants.MARK: self._mark, "PYTHONSAFEPATH": "1"}
        with their_line, their_lifeline, Connection(os.dup(self._last_words.fileno())) as words:
            self._process: Any = get_context("loky").Process(
                target=trainer.main,
                args=(their_line, their_lifeline, words, self._mark),
                name="evod-trainer",
                env=environment,
            )
            # Until it is in a group of its own, a Ctrl-C must wait. The trackers would undo that.
            resource_tracker.ensure_running()
            loky_tracker.ensure_running()
            mask = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
            try:
                self._process.start()
            finally:
                signal.pthread_sigmask(signal.SIG_SETMASK, mask)
        self.pid: int = self._process.pid

    @property
    def has_ended(self) -> bool:
        """Its socket may stay open even so, in a process that it forked."""
        return self._process.exitcode is not None

    @property
    def is_stopped(self) -> bool:
        return not self.has_ended and psutil.Process(self.pid).status() == psutil.STATUS_STOPPED

    def kill(self) -> None:
        if not self.has_ended:
            os.kill(self.pid, signal.SIGKILL)

    def end(self) -> Death:
        """Kill it and all that it started. Returns how it ended, which may have been earlier."""
        self.kill()
        self._process.join()
        descendants.end_all(self.pid, self._mark)
        self._lifeline.close()
        with self._last_words as file:
            file.seek(0)
            words = re.sub(r" 0x[0-9a-f]+", "", file.read(2**14).decode(errors="replace"))
        code = self._process.exitcode
        fate = f"signal {-code}" if code < 0 else f"exit code {code}"
        if words.startswith("Timeout"):
            return Death("time-out", Failure(0, "timeout", "it ran past its time-out", words))
        if -code in _FROM_OUTSIDE:
            return Death(fate)
        return Death(fate, Failure(0, "crash", f"its process ended with {fate}", words))

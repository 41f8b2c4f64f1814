"""The program of a trainer process."""

import faulthandler
import gc
import logging
import multiprocessing
import os
import pickle
import signal
import socket
import subprocess
import sys
from collections.abc import Callable
from contextlib import suppress
from multiprocessing.connection import Connection
from pathlib import Path

from evod.daemon.evaluation import Evaluation
from evod.daemon.messages import BEGUN, HEADER, READY, Job, frame, read_exactly

# A trial may hold the GIL for an hour, so only another process can notice that the daemon is gone.
# This one waits as a shell, which takes next to no memory.
_WATCHDOG = 'exec 3<&0; (read -r _ <&3; exec "$@") &'


def main(line: socket.socket, lifeline: Connection, last_words: Connection, mark: str) -> None:
    # In a group of its own it is spared the terminal's Ctrl-C: the daemon decides.
    os.setpgid(0, 0)
    handler = signal.signal(signal.SIGINT, signal.SIG_IGN)  # Drops one that came meanwhile.
    signal.pthread_sigmask(signal.SIG_UNBLOCK, [signal.SIGINT])
    signal.signal(signal.SIGINT, handler)
    signal.signal(signal.SIGTTOU, signal.SIG_IGN)
    for inherited in line, lifeline, last_words:
        os.set_inheritable(inherited.fileno(), False)
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)  # What a function prints is no result of the command's.
    sys.stdout = sys.stderr
    faulthandler.enable(last_words.fileno(), all_threads=False)
    cleaner = sys.executable, str(Path(__file__).with_name("descendants.py")), mark
    subprocess.run(
        ["/bin/sh", "-c", _WATCHDOG, "sh", *cleaner], stdin=lifeline.fileno(), check=True
    )
    del os.environ["PYTHONSAFEPATH"]
    # loky's way to start processes is no default for a function's own, which may need to fork.
    multiprocessing.set_start_method(None, force=True)
    with suppress(OSError, EOFError):  # The daemon is gone.
        _serve(line, last_words.fileno())
    os._exit(0)


class _ToTheDaemon(logging.Handler):
    def __init__(self, send: Callable[[str], None]) -> None:
        super().__init__()
        self._send = send

    def emit(self, record: logging.LogRecord) -> None:
        self._send(record.getMessage())


def _serve(line: socket.socket, last_words: int) -> None:
    def send(message: object) -> None:
        line.sendall(frame(message))

    logging.getLogger("evod").addHandler(_ToTheDaemon(send))
    logging.getLogger("evod").propagate = False
    gc.freeze()
    send(READY)
    evaluations: dict[int, Evaluation] = {}
    incoming = line.makefile("rb")
    while True:
        (size,) = HEADER.unpack(read_exactly(incoming, HEADER.size))
        send(BEGUN)  # From here on, the batch is to blame if this process dies.
        match pickle.loads(read_exactly(incoming, size)):
            case Job() as job:
                evaluations[job.key] = Evaluation(job, last_words)
            case key, None:
                del evaluations[key]
            case key, trials:
                send(evaluations[key].answer(trials))

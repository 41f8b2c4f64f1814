"""A trainer process: `python -m evod.daemon.trainer SOCKET`."""

import gc
import os
import pickle
import socket
import struct
import sys
import threading
import time
from contextlib import suppress

from evod.daemon.wire import ALIVE, HEADER, READY, frame

PULSE = 0.5
"""Seconds between signs of life while it works."""


def serve(line: socket.socket) -> None:
    sending, busy = threading.Lock(), threading.Event()

    def send(message: object) -> None:
        with sending:
            line.sendall(frame(message))

    def pulse() -> None:
        """Tells the daemon that this process is not frozen, and ends it if the daemon is gone."""
        with suppress(OSError):
            while busy.wait():
                send(ALIVE)
                time.sleep(PULSE)
        os._exit(0)

    busy.set()
    threading.Thread(target=pulse, daemon=True).start()

    # These take a while to load, so the pulse comes first.
    from evod.daemon.pool import Job
    from evod.daemon.work import Work
    from evod.problems.training import warm_up

    warm_up(say=send)
    gc.enable()
    gc.freeze()
    send(READY)
    works: dict[int, Work] = {}
    incoming = line.makefile("rb")
    while True:
        busy.clear()
        (size,) = HEADER.unpack(incoming.read(HEADER.size))
        busy.set()
        send(ALIVE)  # From here on, the batch is to blame if this process dies.
        match pickle.loads(incoming.read(size)):
            case Job() as job:
                works[job.key] = Work(job)
            case key, None:
                del works[key]
            case key, trials:
                send(works[key].answer(trials))


if __name__ == "__main__":
    gc.disable()  # Imports make many objects and no garbage.
    with suppress(OSError, EOFError, struct.error, pickle.UnpicklingError):  # The daemon is gone.
        serve(socket.socket(fileno=int(sys.argv[1])))
    os._exit(0)

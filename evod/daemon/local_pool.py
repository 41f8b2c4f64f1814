"""Trainers as child processes, each on a socket of its own.

The standard pools lose a killed worker's task, or hang on its half-sent answer. They also import
the parent's main module again, which a script with no `__main__` guard does not survive. Here no
send or receive blocks, so whatever a trainer does, the daemon goes on.
"""

import asyncio
import logging
import os
import pickle
import socket
import subprocess
import sys
import time
from collections import Counter
from functools import cache
from typing import cast

from evod.core.errors import EvodError
from evod.daemon.pool import Answer, Batch, Job, Pool, Trainer
from evod.daemon.wire import ALIVE, HEADER, READY, frame

log = logging.getLogger(__name__)

FROZEN = 8
"""Rounds of upkeep without a sign of life, after which a trainer with work is replaced. Counting
rounds rather than seconds blames no trainer for a pause of the daemon's own."""
ABANDONED = 1.0
"""Seconds on a batch that nobody wants any more, after which a new trainer is the quicker way."""


@cache
def _say_once(message: str) -> None:
    log.info("%s", message)


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


class Process(Trainer, asyncio.Protocol):
    def __init__(self, pool: Pool, line: socket.socket) -> None:
        super().__init__(pool)
        environment = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)}
        environment |= {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
        # In a group of its own it is spared the terminal's Ctrl-C: the daemon decides. And if it
        # is stopped when the daemon dies, the system hangs up on it.
        self.process = subprocess.Popen(
            [sys.executable, "-P", "-m", "evod.daemon.trainer", str(line.fileno())],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            pass_fds=[line.fileno()],
            env=environment,
            process_group=0,
        )
        self.silence = 0
        self.was_ready = self.is_gone = self._has_begun = False
        self._known: set[int] = set()
        self._received = bytearray()

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self._transport = cast(asyncio.Transport, transport)

    @property
    def in_hand(self) -> tuple[int, int] | None:
        """The job and the first trial of the batch that it is on."""
        return (self.queue[0].job.key, self.queue[0].trials[0].number) if self.queue else None

    @property
    def is_abandoned(self) -> bool:
        is_unwanted = self.in_hand is not None and self.in_hand[0] not in self._known
        return is_unwanted and time.monotonic() - self.since > ABANDONED

    def _send(self, batch: Batch) -> None:
        if len(self.queue) == 1:
            self._has_begun = False
        if batch.job.key not in self._known:
            self._known.add(batch.job.key)
            self._transport.write(frame(batch.job))
        self._transport.write(frame((batch.job.key, batch.trials)))

    def forget(self, job: Job) -> None:
        if job.key in self._known:
            self._known.remove(job.key)
            self._transport.write(frame((job.key, None)))

    def data_received(self, data: bytes) -> None:
        self.silence = 0
        received = self._received
        received += data
        while len(received) >= HEADER.size:
            end = HEADER.size + HEADER.unpack_from(received)[0]
            if len(received) < end:
                return
            message = pickle.loads(received[HEADER.size : end])
            del received[:end]
            self._has_begun = message == ALIVE
            if message == READY:
                self.was_ready = True
                self.pool.enlist(self)
            elif isinstance(message, Answer):
                self.answered(message)
            elif message != ALIVE:
                _say_once(message)

    def connection_lost(self, error: Exception | None) -> None:
        if not self.is_gone:
            # When several die at once, a batch goes to one that is dead already, and to the next.
            self.end(blame=self._has_begun)
            log.warning("Trainer %d died (%s); starting another.", self.process.pid, self._fate())

    def end(self, blame: bool = False) -> None:
        self.is_gone = True
        self._transport.abort()
        self.process.kill()
        self.process.wait()
        self.retire(self._fate() if blame else None)

    def _fate(self) -> str:
        code = self.process.returncode
        return f"signal {-code}" if code < 0 else f"exit code {code}"


class LocalPool(Pool):
    batch_seconds = 0.04

    def __init__(self, workers: int | None) -> None:
        super().__init__()
        self._size = workers or usable_cores()
        self._processes: list[Process] = []
        self._false_starts = 0
        self._freezes: Counter[tuple[int, int] | None] = Counter()

    async def open(self) -> None:
        while len(self._processes) < self._size:
            ours, theirs = socket.socketpair()
            with theirs:
                try:
                    trainer = Process(self, theirs)
                except OSError as error:
                    ours.close()
                    raise EvodError(
                        f"Cannot start a trainer: {error}. Try fewer workers."
                    ) from None
            self._processes.append(trainer)
            await asyncio.get_running_loop().create_unix_connection(lambda t=trainer: t, sock=ours)  # type: ignore[misc]

    async def upkeep(self) -> None:
        for trainer in list(self._processes):
            trainer.silence = trainer.silence + 1 if trainer.queue or not trainer.was_ready else 0
            # Work that only seems to freeze trainers, as on a swapping machine, gets ever longer.
            if trainer.silence > FROZEN * (1 + self._freezes[trainer.in_hand]):
                log.warning("Trainer %d is frozen; starting another.", trainer.process.pid)
                self._freezes[trainer.in_hand] += 1
                trainer.end()
            elif trainer.is_abandoned:
                trainer.end()
            if trainer.is_gone:
                self._processes.remove(trainer)
                crashed = not trainer.was_ready and trainer.process.returncode > 0
                self._false_starts = self._false_starts + 1 if crashed else 0
        if self._false_starts > 2 * self._size:
            raise EvodError("Trainers fail as they start. Their own error is printed above.")
        await self.open()

    async def close(self) -> None:
        for trainer in self._processes:
            trainer.process.kill()
        for trainer in self._processes:
            trainer.end()
        await asyncio.sleep(0)  # The transports close on the loop's next turn.

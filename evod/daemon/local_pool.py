"""Trainers as child processes, each on a socket of its own.

The standard pools lose a killed worker's task, or hang on its half-sent answer. Here no send or
receive blocks, so whatever a trainer does, the daemon goes on.
"""

import asyncio
import logging
import pickle
import time
from contextlib import suppress
from functools import cache
from typing import cast

from loky import cpu_count

from evod.core.errors import EvodError
from evod.daemon.messages import BEGUN, HEADER, READY, Answer, Death, Job, frame
from evod.daemon.pool import Batch, Pool, Trainer
from evod.daemon.trainer_process import TrainerProcess

log = logging.getLogger(__name__)

FROZEN = 8
"""Rounds of upkeep that find a trainer stopped, after which it is replaced if it has work. Counting
rounds rather than seconds blames no trainer for a pause of the daemon's own."""
ABANDONED = 1.0
"""Seconds on a batch that nobody wants any more, after which a new trainer is the quicker way."""


@cache
def _say_once(message: str) -> None:
    log.info("%s", message)


class LocalTrainer(Trainer, asyncio.Protocol):
    pool: "LocalPool"

    def __init__(self, pool: "LocalPool") -> None:
        super().__init__(pool)
        self.process = TrainerProcess()
        self.stopped_rounds = 0
        self.was_ready = self._has_begun = False
        self.death: Death | None = None
        self._known: set[int] = set()
        self._received = bytearray()

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self._transport = cast(asyncio.Transport, transport)

    @property
    def is_abandoned(self) -> bool:
        is_unwanted = bool(self.queue) and self.queue[0].job.key not in self._known
        return is_unwanted and time.monotonic() - self.since > ABANDONED

    def _send(self, batch: Batch) -> None:
        if len(self.queue) == 1:
            self._has_begun = False
        if batch.job.key not in self._known:
            self._known.add(batch.job.key)
            self._transport.write(frame(batch.job.portable()))
        self._transport.write(frame((batch.job.key, batch.trials)))

    def forget(self, job: Job) -> None:
        if job.key in self._known:
            self._known.remove(job.key)
            self._transport.write(frame((job.key, None)))

    def data_received(self, data: bytes) -> None:
        received = self._received
        received += data
        while len(received) >= HEADER.size:
            end = HEADER.size + HEADER.unpack_from(received)[0]
            if len(received) < end:
                return
            message = pickle.loads(received[HEADER.size : end])
            del received[:end]
            self._has_begun = message == BEGUN
            if message == READY:
                self.was_ready = True
                self.pool.enlist(self)
            elif isinstance(message, Answer):
                self.answered(message)
            elif message != BEGUN:
                _say_once(message)

    def connection_lost(self, error: Exception | None) -> None:
        if self.death is None:
            is_foreign = bool(self.queue) and self.queue[0].job.is_foreign
            # When several die at once, a batch goes to one that is dead already, and to the next.
            death = self.end(blame=self._has_begun)
            if not (is_foreign and death.failure):  # That is stored with its trial.
                log.warning("Trainer %d died (%s); starting another.", self.process.pid, death.fate)
            if self.was_ready:
                self.pool.replace_soon()

    def end(self, blame: bool = False) -> Death:
        if self.death is None:
            self._transport.abort()
            self.death = self.process.end()
            self.retire(self.death if blame else None)
        return self.death


class LocalPool(Pool):
    batch_seconds = 0.04

    def __init__(self, workers: int | None) -> None:
        """By default, a trainer for each core that this process may use, also in a container."""
        super().__init__()
        self._size: int = workers or cpu_count()
        self._all: list[LocalTrainer] = []
        self._false_starts = 0
        self._starting = asyncio.Lock()
        self._replacements: set[asyncio.Task[None]] = set()

    async def open(self) -> None:
        async with self._starting:
            while sum(trainer.death is None for trainer in self._all) < self._size:
                try:
                    trainer = LocalTrainer(self)
                except OSError as error:
                    raise EvodError(
                        f"Cannot start a trainer: {error}. Try fewer workers."
                    ) from None
                self._all.append(trainer)
                await asyncio.get_running_loop().create_unix_connection(
                    lambda t=trainer: t,  # type: ignore[misc]
                    sock=trainer.process.line,
                )

    def replace_soon(self) -> None:
        """Without waiting for the upkeep, which reports it if that cannot be done."""

        async def replace() -> None:
            with suppress(EvodError):
                await self.open()

        self._replacements.add(task := asyncio.create_task(replace()))
        task.add_done_callback(self._replacements.discard)

    async def upkeep(self) -> None:
        async with self._starting:
            for trainer in list(self._all):
                self._look_after(trainer)
        if self._false_starts > 2 * self._size:
            raise EvodError("Trainers fail as they start. Their own error is printed above.")
        await self.open()

    def _look_after(self, trainer: LocalTrainer) -> None:
        if trainer.death:
            self._all.remove(trainer)
            crashed = not trainer.was_ready and trainer.death.failure
            self._false_starts = self._false_starts + 1 if crashed else 0
            return
        is_frozen = (trainer.queue or not trainer.was_ready) and trainer.process.is_stopped
        trainer.stopped_rounds = trainer.stopped_rounds + 1 if is_frozen else 0
        if trainer.process.has_ended:
            trainer.connection_lost(None)
        elif trainer.stopped_rounds > FROZEN:
            log.warning("Trainer %d is frozen; starting another.", trainer.process.pid)
            trainer.end()
        elif trainer.is_abandoned:
            trainer.end()

    async def close(self) -> None:
        self._size = 0
        await asyncio.gather(*self._replacements)
        for trainer in self._all:
            trainer.process.kill()
        for trainer in self._all:
            trainer.end()
        await asyncio.sleep(0)  # The transports close on the loop's next turn.

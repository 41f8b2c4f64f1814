"""What the daemon needs of its trainers, whether they are local processes or Dask workers."""

import asyncio
import time
from abc import ABC, abstractmethod
from collections import deque
from typing import NamedTuple

from evod.core.trial import Trial
from evod.daemon.messages import Answer, Death, Job


class Batch(NamedTuple):
    job: Job
    trials: list[Trial]
    """With none, the trainer only loads the problem."""
    expected: float
    """Seconds; infinite before the job's first result."""


class Trainer(ABC):
    def __init__(self, pool: "Pool") -> None:
        self.pool = pool
        self.queue: deque[Batch] = deque()
        """Sent and not yet answered, oldest first."""
        self.since = 0.0
        """When it could begin the oldest."""

    def give(self, batch: Batch) -> None:
        if not self.queue:
            self.since = time.monotonic()
        self.queue.append(batch)
        self._send(batch)

    @abstractmethod
    def _send(self, batch: Batch) -> None: ...

    @abstractmethod
    def forget(self, job: Job) -> None:
        """No more of this job's batches will come."""

    def answered(self, answer: Answer) -> None:
        self.since = time.monotonic()
        self.pool.answers.append((self.queue.popleft(), answer))
        self.pool.news.set()

    def retire(self, death: Death | None) -> None:
        """Leave the pool, and hand back the batches. Only the oldest can be to blame."""
        if self in self.pool.trainers:
            self.pool.trainers.remove(self)
        while self.queue:
            self.answered(Answer(death=death))
            death = None


class Pool(ABC):
    batch_seconds: float
    """A batch this long makes the cost of sending it negligible."""

    def __init__(self) -> None:
        self.trainers: list[Trainer] = []
        """Those that are ready."""
        self.answers: deque[tuple[Batch, Answer]] = deque()
        self.news = asyncio.Event()
        """Set when an answer or a trainer arrives."""

    def enlist(self, trainer: Trainer) -> None:
        self.trainers.append(trainer)
        self.news.set()

    @abstractmethod
    async def open(self) -> None: ...

    @abstractmethod
    async def upkeep(self) -> None:
        """Called twice a second, to replace the trainers that died or froze."""

    @abstractmethod
    async def close(self) -> None: ...

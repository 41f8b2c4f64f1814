"""One trainer on a thread of this process, for runs too short to pay for starting another."""

import asyncio
from concurrent.futures import ThreadPoolExecutor

from evod.daemon.evaluation import Evaluation
from evod.daemon.messages import Answer, Job
from evod.daemon.pool import Batch, Pool, Trainer


class ThreadTrainer(Trainer):
    def __init__(self, pool: Pool) -> None:
        super().__init__(pool)
        self.thread = ThreadPoolExecutor(1, "evod-trainer")
        self._evaluations: dict[int, Evaluation] = {}

    def _send(self, batch: Batch) -> None:
        evaluation = self._evaluations.setdefault(batch.job.key, Evaluation(batch.job))
        answer = asyncio.wrap_future(self.thread.submit(evaluation.answer, batch.trials))
        answer.add_done_callback(self._collect)

    def _collect(self, answer: asyncio.Future[Answer]) -> None:
        if not answer.cancelled():
            self.answered(answer.result())

    def forget(self, job: Job) -> None:
        self._evaluations.pop(job.key, None)


class ThreadPool(Pool):
    batch_seconds = 0.04

    async def open(self) -> None:
        self._trainer = ThreadTrainer(self)
        self.enlist(self._trainer)

    async def upkeep(self) -> None:
        """A thread dies only with its process."""

    async def close(self) -> None:
        self._trainer.thread.shutdown(cancel_futures=True)

"""The trainer's side of a job, in a local process or on a Dask worker."""

import time
from collections.abc import Sequence
from functools import cached_property

from evod.core.trial import Trial
from evod.daemon.pool import Answer, Job
from evod.encodings import encoding_for
from evod.problems.training import Training, training_for


class Work:
    def __init__(self, job: Job) -> None:
        self._job = job

    @cached_property
    def _training(self) -> Training:
        return training_for(encoding_for(self._job.settings, self._job.task))

    def answer(self, trials: Sequence[Trial]) -> Answer:
        started = time.perf_counter()
        try:
            results = self._training.train(trials)
        except Exception as error:  # It fails the experiment, and the trainer serves the others.
            return Answer(error=f"trial {trials[0].number} raised {error!r}")
        return Answer(results, time.perf_counter() - started)

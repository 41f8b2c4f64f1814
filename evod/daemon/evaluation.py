"""The trainer's side of a job: in a local process, on a thread or on a Dask worker."""

import faulthandler
import time
from collections.abc import Sequence
from typing import TYPE_CHECKING

from evod.core.errors import EvodError
from evod.core.trial import Trial
from evod.daemon.messages import Answer, Job

if TYPE_CHECKING:
    from evod.core.problem import Evaluator


class Evaluation:
    def __init__(self, job: Job, last_words: int | None = None) -> None:
        """A time-out writes a traceback to the descriptor `last_words`, and ends the process."""
        self._job, self._last_words = job, last_words
        self._evaluator: Evaluator | None = None

    def answer(self, trials: Sequence[Trial]) -> Answer:
        """An error fails the experiment, and the trainer goes on to serve the others."""
        try:
            evaluator = self._evaluator = self._evaluator or self._job.make_evaluator()
        except EvodError as error:
            return Answer(error=str(error).rstrip("."))
        except (Exception, SystemExit) as error:
            return Answer(error=f"a trainer cannot load its problem: {error!r}")
        if not trials:
            return Answer([])
        started, limit = time.perf_counter(), self._job.timeout
        if limit and self._last_words is not None:  # This watchdog needs no GIL.
            seconds = limit * sum(trial.replicates for trial in trials)
            faulthandler.dump_traceback_later(seconds, exit=True, file=self._last_words)
        try:
            return Answer(evaluator.evaluate(trials), time.perf_counter() - started)
        except Exception as error:
            return Answer(error=f"trial {trials[0].number} raised {error!r}")
        finally:
            if limit:
                faulthandler.cancel_dump_traceback_later()

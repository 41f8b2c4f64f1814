"""The functions that a Dask worker runs."""

import multiprocessing
import pickle
import select
import sys
import weakref
from collections.abc import Sequence
from importlib.metadata import version

from distributed import get_worker

from evod.core.trial import Trial
from evod.daemon.evaluation import Evaluation
from evod.daemon.messages import Answer, Death, Job, frame, receive
from evod.daemon.trainer_process import TrainerProcess


def versions() -> dict[str, str]:
    """What a trial's result depends on, besides evod."""
    python = f"{sys.version_info.major}.{sys.version_info.minor}"
    return {"Python": python} | {name: version(name) for name in ("NumPy", "Numba")}


class IsolatedEvaluation:
    """A user's code runs in trainer processes here too, so that it cannot harm the worker."""

    def __init__(self, job: Job) -> None:
        self._job = job
        self._idle: list[TrainerProcess] = []
        weakref.finalize(self, _end_each, self._idle)

    def answer(self, trials: Sequence[Trial]) -> Answer:
        try:
            process, messages = self._idle.pop(), b""
        except IndexError:
            multiprocessing.current_process().daemon = False  # Or it could have no children.
            process, messages = TrainerProcess(), frame(self._job)
        try:
            process.line.sendall(messages + frame((self._job.key, trials)))
            answer = _awaited(process)
        except (OSError, EOFError):
            return Answer(death=_end(process))
        self._idle.append(process)
        return answer


def _awaited(process: TrainerProcess) -> Answer:
    worker = get_worker()
    task = worker.state.tasks[worker.get_current_task()]
    with process.line.makefile("rb", buffering=0) as stream:
        while True:
            if select.select([stream], [], [], 0.5)[0]:
                if isinstance(message := receive(stream), Answer):
                    return message
            elif process.has_ended or task.state == "cancelled":  # As when the daemon is gone.
                raise EOFError


def _end(process: TrainerProcess) -> Death:
    with process.line:
        return process.end()


def _end_each(processes: list[TrainerProcess]) -> None:
    for process in processes:
        _end(process)


def learn(pickled: bytes) -> Evaluation | IsolatedEvaluation:
    job = pickle.loads(pickled)
    return IsolatedEvaluation(job) if job.is_foreign else Evaluation(job)


def answer(evaluation: Evaluation | IsolatedEvaluation, trials: bytes) -> bytes:
    return pickle.dumps(evaluation.answer(pickle.loads(trials)))

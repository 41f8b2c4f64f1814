"""The functions that a Dask worker runs."""

import pickle

from evod.daemon.work import Work
from evod.problems.training import warm_up

__all__ = ["answer", "learn", "warm_up"]


def learn(job: bytes) -> Work:
    return Work(pickle.loads(job))


def answer(work: Work, trials: bytes) -> bytes:
    return pickle.dumps(work.answer(pickle.loads(trials)))

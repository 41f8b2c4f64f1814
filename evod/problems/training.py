"""Backpropagation, with one replicate in each SIMD lane. A trial is a pure function."""

import logging
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache
from typing import Protocol

import numpy as np

from evod.core.defaults import resolve
from evod.core.trial import Result, Trial
from evod.encodings import Encoding, encoding_for
from evod.problems.patterns.growth import GrowingReplicates
from evod.problems.patterns.papers import paper_task
from evod.problems.patterns.replicates import Replicates
from evod.problems.tables.search.cross_validation import CrossValidation
from evod.training.compiling import clear_cache, is_cached

log = logging.getLogger(__name__)


class Training(Protocol):
    def train(self, trials: Sequence[Trial]) -> list[Result]:
        """One result for each trial, whatever other trials come with it."""


def course_for(encoding: Encoding) -> Replicates:
    """How networks are trained on one of the papers' tasks."""
    return GrowingReplicates(encoding) if encoding.settings.search.grows else Replicates(encoding)


def training_for(encoding: Encoding) -> Training:
    return CrossValidation(encoding) if encoding.task.is_table else course_for(encoding)


@cache
def warm_up(say: Callable[[str], None] = log.warning) -> None:
    """Compile the kernel, or load it, so that no experiment's clock runs meanwhile."""
    if not is_cached():
        say("Compiling the kernel for this machine. It takes a few seconds, the first time only.")
    try:
        _rehearse()
    except Exception:  # A power cut can leave a torn cache file, on which Numba raises anything.
        clear_cache()
        _rehearse()


def _rehearse() -> None:
    xor = paper_task("xor")
    Replicates(encoding_for(resolve({"task": "xor"}), xor)).train([Trial(0, 0, "1" * 30, 0, 1)])
    table = replace(xor, kind="binary", folds=np.arange(len(xor.inputs)))
    CrossValidation(encoding_for(resolve({"target": 1}), table)).train(
        [Trial(0, 0, "y1 logistic: b", 0, 16)]
    )

"""Backpropagation, with one replicate in each SIMD lane. A trial is a pure function of its inputs."""

from collections.abc import Sequence
from typing import Protocol

from evod.encodings import Encoding, encoding_for
from evod.tasks.papers import paper_task
from evod.training.compiling import clear_cache
from evod.training.course import Course
from evod.training.growth import GrowingCourse
from evod.values.defaults import resolve
from evod.values.trial import Result, Trial


class Training(Protocol):
    def train(self, trials: Sequence[Trial]) -> list[Result]:
        """One result for each trial, whatever other trials come with it."""


def course_for(encoding: Encoding) -> Course:
    """How networks are trained on one of the papers' tasks."""
    grows = encoding.settings.search.inheritance != "none"
    return GrowingCourse(encoding) if grows else Course(encoding)


def training_for(encoding: Encoding) -> Training:
    return course_for(encoding)


def warm_up() -> None:
    """Compile the kernel, or load it, so that no experiment's clock runs meanwhile."""
    course = Course(encoding_for(resolve({"task": "xor"}), paper_task("xor")))
    trials = [Trial(0, 0, "1" * 30, 0, 1)]
    try:
        course.train(trials)
    except Exception:  # A power cut can leave a torn cache file, on which Numba raises anything.
        clear_cache()
        course.train(trials)

"""A mean TSSE, and how sure it is."""

import math
from collections.abc import Sequence
from statistics import fmean, stdev
from typing import TypedDict

from evod.core.trial import Individual


class Measure(TypedDict):
    tsse: float | None
    """The mean of the trainings that did not diverge."""
    standard_error: float | None
    evaluations: int
    diverged: int


def measure(trials: Sequence[Sequence[float | None]], *, together: bool) -> Measure:
    """Replicates that grew `together` are not independent: the error then goes across trials."""
    finite = [[tsse for tsse in trial if tsse is not None] for trial in trials]
    values = [tsse for trial in finite for tsse in trial]
    samples = [fmean(trial) for trial in finite if trial] if together else values
    total = sum(map(len, trials))
    return Measure(
        tsse=fmean(values) if values else None,
        standard_error=stdev(samples) / math.sqrt(len(samples)) if len(samples) > 1 else None,
        evaluations=total,
        diverged=total - len(values),
    )


def summary(individual: Individual, *, together: bool) -> Measure:
    """Of the evaluations that the search saw."""
    count = individual.evaluations - individual.diverged
    has_error = count > 1 and not together
    return Measure(
        tsse=individual.mean,
        standard_error=math.sqrt(individual.squares / (count - 1) / count) if has_error else None,
        evaluations=individual.evaluations,
        diverged=individual.diverged,
    )

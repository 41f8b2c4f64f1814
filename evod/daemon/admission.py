"""Refuse an experiment that would stall the daemon for everyone, or take all of its memory.

The daemon breeds a whole window, or a whole generation, before it serves anybody else, and keeps
every member in memory. A few sample genotypes tell what that would come to.
"""

import time
from collections.abc import Mapping
from contextlib import suppress
from random import Random
from statistics import median_high
from typing import NamedTuple

from rich.filesize import decimal

from evod.core.encoding import Encoding, Genetic
from evod.core.errors import InputError
from evod.core.problem import BaseProblem
from evod.core.wording import duration

MOST_PLANNED = 100 * 10**6
"""Bytes of genotypes that are bred, and committed, in one go."""
MOST_HELD = 2 * 10**9
"""Bytes of the population, the waiting trials and their results."""
MOST_SECONDS = 10.0
"""Of processor time, for breeding in one go."""

_SAMPLES = 5
_INDIVIDUAL, _CONNECTION, _VALUE = 600, 8, 32
"""About their bytes in memory."""


class _Need(NamedTuple):
    genotypes: int
    """How many are bred in one go."""
    planned: int
    seconds: float
    members: int
    results: int
    """The bytes of those two."""


def check_room(problems: Mapping[BaseProblem, int], *, timed: bool = False) -> None:
    """Each comes with its number of repeats, and all start together.

    If `timed`, the machine has a say, so that is for new experiments alone.
    """
    if not problems:
        return
    needs = {problem: _need(problem, repeats, timed) for problem, repeats in problems.items()}
    need = _Need._make(map(sum, zip(*needs.values(), strict=True)))
    search = max(needs, key=lambda problem: needs[problem].planned).settings.search
    width = "search.population" if search.algorithm == "generational" else "search.window"

    def refuse(what: str, limit: str, key: str) -> None:
        keys = [key] + ["search.islands"] * (search.islands > 1)
        keys += ["seeds"] * (max(problems.values()) > 1)
        raise InputError(
            f"{what}, and the daemon's limit is {limit}. "
            f"Lower {' or '.join(keys)}, or make the genotypes smaller."
        )

    length = decimal(need.planned // need.genotypes)
    at_once = f"It would breed {need.genotypes:,} genotypes of {length} at once"
    if need.planned > MOST_PLANNED:
        refuse(f"{at_once}, or {decimal(need.planned)}", decimal(MOST_PLANNED), width)
    if (held := need.members + need.results) > MOST_HELD:
        key = "replicates" if need.results > need.members else "search.population"
        refuse(f"It would keep {decimal(held)} in memory", decimal(MOST_HELD), key)
    if timed and need.seconds > MOST_SECONDS:
        stall = duration(need.seconds)
        refuse(f"{at_once}, which takes about {stall}", duration(MOST_SECONDS), width)


def _need(problem: BaseProblem, repeats: int, timed: bool) -> _Need:
    search = problem.settings.search
    is_generational = search.algorithm == "generational"
    bred = (search.population if is_generational else search.window_at(0)) * search.islands
    length, size, seconds = map(median_high, zip(*_samples(problem.encoding, timed), strict=True))
    members = search.population * search.islands + bred
    finals = (search.playoff + search.confirmations) * problem.final_replicates
    each = length + _INDIVIDUAL + _CONNECTION * size
    results = (bred * problem.replicates + finals) * _VALUE
    one = bred, bred * length, bred * seconds, members * each, results
    return _Need._make(repeats * figure for figure in one)


def _samples(encoding: Encoding, timed: bool) -> list[tuple[int, int, float]]:
    """The length, size and breeding time of each. Of slow ones, two are enough."""
    rng, found = Random(0), list[tuple[int, int, float]]()
    with suppress(Exception):  # The run will report what is wrong with a user's genome.
        while len(found) < _SAMPLES:
            started = time.thread_time()
            genotype = encoding.random_genotype(rng, len(found))
            size, drawn = encoding.size(genotype), time.thread_time()
            if timed and isinstance(encoding, Genetic):
                encoding.size(encoding.mutate(genotype, rng))
            found.append((len(genotype), size, max(drawn - started, time.thread_time() - drawn)))
            if len(found) == 2 and found[1][2] > 0.2:
                return found[1:]  # The first may have paid for an import.
    return found or [(0, 0, 0.0)]

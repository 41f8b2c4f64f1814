"""Calling a user's function, and making an outcome of whatever it does."""

import math
import traceback
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from evod.core.errors import tame, without_passwords
from evod.core.trial import Failure, Result, State, Trial, derive_seed
from evod.core.uncertainty import Estimate
from evod.problems.functions.definition import Problem

LARGEST = 1e150
"""Beyond this, the squares that a standard error needs would overflow."""

LONGEST_MESSAGE, LONGEST_TRACEBACK = 300, 10_000
MOST_NUMBERS, MOST_STATE = 1000, 2**28


class BadReturn(Exception):
    """The function ran, but what it returned cannot be used."""


def seed_for(trial: Trial, replicate: int) -> int:
    """Of 31 bits, which every library accepts."""
    return (derive_seed(trial.seed, replicate) if replicate else trial.seed) % 2**31


class Calls:
    def __init__(self, load: Callable[[], Problem]) -> None:
        self._problem = load()

    def evaluate(self, trials: Sequence[Trial]) -> list[Result]:
        return [result_of(self._problem, trial, self._call) for trial in trials]

    def _call(self, trial: Trial, replicate: int) -> Any:
        problem = self._problem
        genome = problem.genome.develop(problem.genome.read(trial.genotype))
        if not problem.inherits:
            return problem.function(genome, seed_for(trial, replicate))
        state = trial.state and {name: array.copy() for name, array in trial.state.items()}
        return problem.function(genome, seed_for(trial, replicate), state=state)


def result_of(problem: Problem, trial: Trial, call: Callable[[Trial, int], Any]) -> Result:
    """Of several replicates, the first that succeeds leaves its state."""
    values: list[float | None] = [None] * trial.replicates
    metrics: list[tuple[int, str, float | None]] = []
    failures, costs, state = [], [], None
    for replicate in range(trial.replicates):
        try:
            numbers, left = _unpacked(call(trial, replicate), problem.inherits)
            fitness = numbers.pop("fitness")
            metrics += [(replicate, k, v if math.isfinite(v) else None) for k, v in numbers.items()]
            cost = 0.0 if problem.cost is None else _cost(problem, trial, numbers)
        except KeyboardInterrupt:
            raise
        except BaseException as error:
            failures.append(_failure(replicate, error))
            continue
        if abs(fitness) <= LARGEST and abs(cost) <= LARGEST:
            values[replicate], state = fitness, state or left
            costs.append(cost)
        else:
            name, value = ("cost", cost) if abs(fitness) <= LARGEST else ("fitness", fitness)
            failures.append(Failure(replicate, "nan", f"its {name} is {value}"))
    mean_cost = Estimate.of(costs).mean if costs and problem.cost is not None else None
    return Result(
        values, 0, state=state, cost=mean_cost, metrics=tuple(metrics), failures=tuple(failures)
    )


def _number(name: str, value: Any) -> float:
    if type(value) is float:
        return value
    if isinstance(value, str | bytes) or not hasattr(value, "__float__") or np.ndim(value):
        raise BadReturn(f"{name} should be a number, not {value!r:.60}")
    return float(value)


def _unpacked(returned: Any, inherits: bool) -> tuple[dict[str, float], State | None]:
    if type(returned) is float or not isinstance(returned, Mapping):
        return {"fitness": _number("what the function returns", returned)}, None
    numbers = dict(returned)
    if "fitness" not in numbers or len(numbers) > MOST_NUMBERS:
        raise BadReturn(f"its dict needs 'fitness', and at most {MOST_NUMBERS:,} other numbers")
    state = numbers.pop("state", None) if inherits else None
    return {tame(str(k)): _number(repr(k), v) for k, v in numbers.items()}, _arrays(state)


def _arrays(state: Any) -> State | None:
    if state is None:
        return None
    is_named = isinstance(state, Mapping) and all(isinstance(name, str) for name in state)
    arrays = {name: np.array(value) for name, value in state.items()} if is_named else {}
    if (
        not is_named
        or "$array" in arrays
        or any(a.dtype.kind not in "biufc" for a in arrays.values())
    ):
        raise BadReturn("'state' should be a dict of arrays of numbers")
    if sum(array.nbytes for array in arrays.values()) > MOST_STATE:
        raise BadReturn(f"'state' has at most {MOST_STATE // 2**20} MB")
    return arrays


def _cost(problem: Problem, trial: Trial, numbers: dict[str, float]) -> float:
    if callable(problem.cost):
        genome = problem.genome.develop(problem.genome.read(trial.genotype))
        return _number("the cost", problem.cost(genome))
    if problem.cost not in numbers:
        raise BadReturn(f"the cost is {problem.cost!r}, which the function does not return")
    return numbers[problem.cost]


def _failure(replicate: int, error: BaseException) -> Failure:
    if isinstance(error, BadReturn):
        return Failure(replicate, "exception", _safe(str(error)))
    told = traceback.TracebackException.from_exception(error)
    told.stack[:] = [frame for frame in told.stack if frame.filename != __file__]
    first_line = f"{type(error).__name__}: {error}".partition("\n")[0].rstrip(": ")
    message, text = _safe(first_line), _safe("".join(told.format()))
    return Failure(replicate, "exception", message[:LONGEST_MESSAGE], text[-LONGEST_TRACEBACK:])


def _safe(text: str) -> str:
    return tame(without_passwords(text[-10 * LONGEST_TRACEBACK :]))

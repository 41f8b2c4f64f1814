"""The tasks of the two papers. Their patterns are the same for every seed."""

import random
from collections.abc import Sequence
from functools import cache
from itertools import product

import numpy as np
from numpy.typing import ArrayLike

from evod.networks.task import Task

# Rows from the top. They come from a public reimplementation that credits Rueckl, Cave and
# Kosslyn (1989), and were not checked against that paper.
SHAPES = (
    *("111010010", "101110100", "010111010", "001001111", "110010011"),
    *("101010101", "010101101", "101111000", "011000111"),
)


def _numbered(prefix: str, count: int) -> list[str]:
    return [f"{prefix}{number}" for number in range(1, count + 1)]


def _task(
    inputs: ArrayLike, targets: ArrayLike, outputs: Sequence[str], groups: tuple[int, ...] = ()
) -> Task:
    x = np.array(inputs, np.float32)
    y = np.array(targets, np.float32).reshape(len(x), -1)
    return Task("patterns", x, y, tuple(_numbered("x", x.shape[1])), tuple(outputs), groups)


def _xor() -> Task:
    pairs = list(product((0, 1), repeat=2))
    return _task(pairs, [a ^ b for a, b in pairs], ["y"])


def _four_quadrant() -> Task:
    rng = random.Random(1989)
    points = [(rng.random(), rng.random()) for _ in range(500)]
    return _task(points, [(x < 0.5) != (y < 0.5) for x, y in points], ["y"])


def _copy() -> Task:
    patterns = list(product((0, 1), repeat=10))
    # In counting order an input stays the same for long stretches, and can stand in for a bias.
    rng = random.Random(1989)
    patterns.sort(key=lambda _: rng.random())
    return _task(patterns, patterns, _numbered("y", 10))


def _what_where() -> Task:
    inputs, targets = np.zeros((9, 9, 5, 5)), np.zeros((9, 9, 18))
    for what, where in product(range(9), repeat=2):
        top, left = divmod(where, 3)
        shape = np.reshape([int(cell) for cell in SHAPES[what]], (3, 3))
        inputs[what, where, top : top + 3, left : left + 3] = shape
        targets[what, where, [what, 9 + where]] = 1
    outputs = _numbered("what", 9) + _numbered("where", 9)
    return _task(inputs.reshape(81, 25), targets, outputs, groups=(9, 9))


_BUILDERS = {"xor": _xor, "four-quadrant": _four_quadrant, "copy": _copy, "what-where": _what_where}


@cache
def paper_task(name: str) -> Task:
    return _BUILDERS[name]()

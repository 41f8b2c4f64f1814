"""A user's function that is noisy, sometimes fails, and hands state on to its children."""

import random
import time

import numpy as np

import evod


def descend(genome, seed, state):
    time.sleep(0.005)  # Or it would make a hundred times the others' rows.
    rng = random.Random(seed)
    if rng.random() < 0.05:
        raise ValueError("bad luck")
    x = np.full(3, 10.0) if state is None else state["x"]
    x += rng.gauss(0, 1) - genome["rate"] * x
    return {"fitness": float(x @ x), "first": float(x[0]), "state": {"x": x}}


problem = evod.Problem(descend, evod.Space(rate=evod.Real(0.01, 0.3)))

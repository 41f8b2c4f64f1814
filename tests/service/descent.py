"""A user's function that is noisy, sometimes fails, and hands state on to its children."""

import multiprocessing
import random
import time

import numpy as np

import evod


def descend(genome, seed, state):
    if multiprocessing.parent_process():  # Or a daemon would make a hundred times the others' rows.
        time.sleep(0.005)
    rng = random.Random(seed)
    if rng.random() < 0.05:
        raise ValueError("bad luck")
    x = np.full(3, 10.0) if state is None else state["x"]
    x += rng.gauss(0, 1) - genome["rate"] * x
    return {"fitness": float(x @ x), "first": float(x[0]), "state": {"x": x}}


problem = evod.Problem(descend, evod.Space(rate=evod.Real(0.01, 0.3)))

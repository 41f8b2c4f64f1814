"""The function of a release's database. It has a cost, state and failures."""

import math

import numpy as np

import evod


def descend(genome, seed, state):
    x = (1 - genome["rate"]) * (np.ones(2) if state is None else state["x"])
    fitness = float(x @ x) + seed % 10 / 100 if seed % 7 else math.nan
    return {"fitness": fitness, "rate": genome["rate"], "state": {"x": x}}


problem = evod.Problem(descend, evod.Space(rate=evod.Real(0, 0.5)), cost="rate", version=1)

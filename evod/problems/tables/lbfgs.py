"""Minimising a smooth function of a few thousand numbers, without SciPy."""

from collections import deque
from collections.abc import Callable

import numpy as np

from evod.core.arrays import Array

ITERATIONS = 200
TOLERANCE = 1e-5
"""A fit ends when a step lowers the loss by less than this share."""

Objective = Callable[[Array], tuple[float, Array]]
"""From coefficients to the loss and its gradient."""


def minimise(objective: Objective, point: Array) -> Array:
    """L-BFGS with a backtracking line search."""
    loss, gradient = objective(point)
    history: deque[tuple[Array, Array, float]] = deque(maxlen=20)
    scale = 1 / max(float(np.linalg.norm(gradient)), 1.0)
    for _ in range(ITERATIONS):
        step, alphas = -gradient, []
        for moved, turned, curvature in reversed(history):
            alphas.append(np.vdot(moved, step) / curvature)
            step = step - alphas[-1] * turned
        step = step * scale
        for moved, turned, curvature in history:
            step = step + (alphas.pop() - np.vdot(turned, step) / curvature) * moved
        for _ in range(20):
            new_loss, new_gradient = objective(point + step)
            if new_loss <= loss + 1e-4 * np.vdot(gradient, step):
                break
            step = step / 2
        else:
            break
        turned, gain = new_gradient - gradient, loss - new_loss
        point, loss, gradient = point + step, new_loss, new_gradient
        curvature = float(np.vdot(step, turned))
        if curvature <= 0 or (gain <= TOLERANCE * loss and len(history) > 2):
            break
        history.append((step, turned, curvature))
        scale = curvature / float(np.vdot(turned, turned))
    return point

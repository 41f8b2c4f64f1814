"""Balance two poles on one cart, by evolving a controller's wiring and weights.

The equations are Wieland's (1991), with the usual constants: poles of 1 m and 0.1 m on a track of
4.8 m, a force of up to 10 N every 0.02 s, and the long pole starting 4 degrees from upright. The
controller sees all positions and velocities. It succeeds if both poles stay within 36 degrees, and
the cart on the track, for 100,000 steps: over half an hour.
"""

import math

import numba
import numpy as np

import evod

STEPS = 100_000
SCALES = np.array([4.8, 2.0, 0.52, 2.0, 0.52, 2.0])
POLES = (0.5, 0.1), (0.05, 0.01)  # Half the length, and the mass. The cart weighs 1 kg.
GRAVITY, HINGE_FRICTION, TICK = -9.8, 0.000002, 0.01


@numba.njit
def slopes(state, force):
    """The state is the cart's position and speed, then each pole's angle and its speed."""
    change, push, mass = np.empty(6), force, 1.0
    for pole, (half, weight) in enumerate(POLES):
        angle, speed = state[2 + 2 * pole], state[3 + 2 * pole]
        sin, cos = math.sin(angle), math.cos(angle)
        pull = HINGE_FRICTION * speed / (weight * half) + GRAVITY * sin
        push += weight * half * speed**2 * sin + 0.75 * weight * cos * pull
        mass += weight * (1 - 0.75 * cos**2)
        change[2 + 2 * pole], change[3 + 2 * pole] = speed, pull
    change[0], change[1] = state[1], push / mass
    for pole, (half, _) in enumerate(POLES):
        turn = change[1] * math.cos(state[2 + 2 * pole]) + change[3 + 2 * pole]
        change[3 + 2 * pole] = -0.75 * turn / half
    return change


@numba.njit
def advance(state, force):
    """Two Runge-Kutta steps. Returns whether all is still well."""
    for _ in range(2):
        a = slopes(state, force)
        b = slopes(state + TICK / 2 * a, force)
        c = slopes(state + TICK / 2 * b, force)
        d = slopes(state + TICK * c, force)
        state += TICK / 6 * (a + 2 * b + 2 * c + d)
    return abs(state[0]) < 2.4 and max(abs(state[2]), abs(state[4])) < math.radians(36)


def balance(controller, seed):
    """The steps until a pole falls, or the cart leaves the track."""
    state = np.array([0, 0, math.radians(4), 0, 0, 0])
    for step in range(STEPS):
        (push,) = controller((state / SCALES).tolist())
        if not advance(state, 10 * push):
            return step
    return STEPS


problem = evod.Problem(balance, evod.Controller(inputs=6, outputs=1), direction="maximize")

if __name__ == "__main__":
    experiment = evod.run(problem, until=STEPS, evaluations=10_000, name="double-pole")
    best = experiment.best()
    print(f"{best['fitness']:,.0f} steps, first reached in trial {best['born_trial']:,}")
    print(best["genome"])

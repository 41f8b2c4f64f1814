"""Choose a new unit's weights as cascade-correlation does (Fahlman and Lebiere 1990).

With the network frozen, candidates are trained to covary with the errors of the units that the new
one will feed. Each replicate keeps its own best candidate.
"""

import numpy as np

from evod.core.arrays import Floats, Integers
from evod.core.trial import derive_seed
from evod.networks.task import Task
from evod.training import lanes
from evod.training.activations import logistic
from evod.training.circuit import NO_BOUNDS, randomise
from evod.training.compiling import compiled
from evod.training.kernel import Circuit, Lesson, Probes, Rule, backpropagate
from evod.training.lanes import WIDTH, absolute, fma, if_less, splat, vectors

EPOCHS = 12
STRIDE = 0.2
"""Each epoch moves each weight this far, in the direction of its gradient."""


def adopt_best_candidate(
    circuit: Circuit,
    task: Task,
    seen: Integers,
    sources: Integers,
    destinations: Integers,
    candidates: int,
    seed: int,
) -> tuple[Floats, Floats, int]:
    """The weights from `sources`, the covariances with `destinations`, and the work done."""
    rows = len(task.inputs)
    trace = np.empty((rows * WIDTH, len(circuit.output), 2), np.float32)
    probes = Probes(trace=trace, watched=np.tile(np.arange(WIDTH, dtype=np.uint8), rows))
    order = np.repeat(np.arange(rows, dtype=np.uint32), WIDTH)
    backpropagate(circuit, Lesson(task.inputs, task.targets, seen, order), Rule(0.0), probes, 0)
    outputs, deltas = trace.reshape(rows, WIDTH, -1, 2).transpose(3, 0, 2, 1)
    inputs, errors = lanes.zeros(rows, len(sources)), lanes.zeros(rows, len(destinations))
    inputs[:], errors[:] = outputs[:, sources + 1], deltas[:, destinations + 1]
    errors -= errors.mean(axis=0)

    weights = lanes.zeros(candidates, len(sources))
    covariances = lanes.zeros(candidates, len(destinations))
    randomise(weights.reshape(-1, WIDTH), NO_BOUNDS, np.uint64(derive_seed(seed, "candidates")))
    scratch = lanes.zeros(rows), lanes.zeros(len(sources))
    for weight, covariance in zip(weights, covariances, strict=True):
        _correlate(weight, covariance, inputs, errors, *scratch)
    best, lane = np.abs(covariances).sum(axis=1).argmax(axis=0), np.arange(WIDTH)
    work = candidates * EPOCHS * rows * (len(sources) + len(destinations))
    return weights[best, :, lane].T, covariances[best, :, lane].T, work


@compiled
def _correlate(
    weights: Floats,
    covariances: Floats,
    inputs: Floats,
    errors: Floats,
    values: Floats,
    slopes: Floats,
) -> None:
    """Climb the sum of the absolute covariances between one candidate and the centred errors."""
    rows, fan_in, fan_out = len(inputs), len(weights), len(covariances)
    weight, covariance, value = vectors(weights), vectors(covariances), vectors(values)
    x, error, slope = vectors(inputs), vectors(errors), vectors(slopes)
    for epoch in range(EPOCHS + 1):
        covariances[:] = slopes[:] = 0
        for row in range(rows):
            net = splat(0.0)
            for i in range(fan_in):
                net = fma(weight[i], x[row * fan_in + i], net)
            value[row] = logistic(net)
            for o in range(fan_out):
                covariance[o] = fma(value[row], error[row * fan_out + o], covariance[o])
        if epoch == EPOCHS:
            return
        for row in range(rows):
            pull = splat(0.0)
            for o in range(fan_out):
                pull = fma(if_less(covariance[o], 0.0, -1.0, 1.0), error[row * fan_out + o], pull)
            pull *= value[row] * (1.0 - value[row])
            for i in range(fan_in):
                slope[i] = fma(pull, x[row * fan_in + i], slope[i])
        for i in range(fan_in):
            weight[i] += STRIDE * slope[i] / (absolute(slope[i]) + 1e-9)

"""The kernel's algorithm in plain Numba, one training at a time, with `fastmath` allowed."""

import numba
import numpy as np

ONE = np.float32(1)


def wiring(network):
    starts = np.cumsum([0, *(len(unit.sources) for unit in network.units)]).astype(np.uint32)
    return starts, np.array([source + 1 for source, _ in network.links()], np.uint32)


@numba.njit(fastmath=True, cache=True, error_model="numpy")
def train(starts, source, inputs, targets, epochs, rate, momentum, seed):
    """The last epoch's TSSE."""
    np.random.seed(seed)
    rate, momentum = np.float32(rate), np.float32(momentum)
    first, units = np.uint32(1 + inputs.shape[1]), len(starts) - 1
    hidden = units - targets.shape[1]
    weight = np.random.uniform(-0.5, 0.5, len(source)).astype(np.float32)
    change = np.zeros_like(weight)
    output, error = np.ones(first + units, np.float32), np.zeros(first + units, np.float32)
    tsse = np.float32(0)
    for _ in range(epochs):
        tsse = np.float32(0)
        for row in range(len(inputs)):
            for column in range(inputs.shape[1]):
                output[1 + column] = inputs[row, column]
            for unit in range(units):
                net = np.float32(0)
                for c in range(starts[unit], starts[unit + 1]):
                    net += weight[c] * output[source[c]]
                output[first + unit] = ONE / (ONE + np.exp(-net))
                error[first + unit] = 0
            for unit in range(units - 1, -1, -1):
                y, delta = output[first + unit], error[first + unit]
                if unit >= hidden:
                    miss = targets[row, unit - hidden] - y
                    tsse += miss * miss
                    delta += miss
                delta *= y * (ONE - y)
                stride = rate * delta
                for c in range(starts[unit], starts[unit + 1]):
                    if source[c] >= first:
                        error[source[c]] += weight[c] * delta
                    change[c] = stride * output[source[c]] + momentum * change[c]
                    weight[c] += change[c]
    return tsse


def trainer(encoding):
    """A function from a genotype, a seed and a number of replicates to their mean TSSE."""
    task, settings = encoding.task, encoding.settings.training
    lesson = task.inputs, task.targets, settings.epochs, settings.rate, settings.momentum

    def mean_tsse(genotype, seed, replicates):
        wired = wiring(encoding.develop(genotype))
        return (
            sum(train(*wired, *lesson, seed * replicates + n) for n in range(replicates))
            / replicates
        )

    return mean_tsse

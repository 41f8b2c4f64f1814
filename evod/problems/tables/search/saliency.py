"""What a trained network's links are worth, and which absent ones it could use.

`core` is `[row, slot]`: the output of the bias, each input and each unit. `deltas` is
`[row, unit]`, for the hidden and output units.
"""

import numpy as np

from evod.core.arrays import Array, Floats, Integers
from evod.training.compiling import compiled
from evod.training.kernel import Circuit


def saliency(circuit: Circuit, values: Floats, deltas: Floats) -> Floats:
    """How far the outputs would move without each link, as in Optimal Brain Damage (LeCun 1990).

    The deltas should be those of random targets. The true ones vanish where the network is sure
    and right, which makes the links that it relies on most look idle.
    """
    fan_in = (circuit.units["last"] - circuit.units["first"]).astype(np.intp)
    weights = circuit.weight.mean(axis=1)
    power, reach = (values * values).mean(axis=0), (deltas * deltas).mean(axis=0)
    return np.asarray(weights * weights * power[circuit.source] * np.repeat(reach, fan_in))


def wanted(circuit: Circuit, values: Floats, deltas: Floats) -> Integers:
    """Absent links as (source, destination), the steepest first, as in RigL (Evci et al. 2020)."""
    gains = _gains(circuit.units, circuit.source, values, deltas)
    luck = gains.size.bit_length()  # About the greatest of that many gains that are pure chance.
    best = np.argsort(-gains, axis=None, kind="stable")[: len(circuit.source) // 2 + 8]
    units, slots = np.divmod(best[gains.flat[best] > luck], gains.shape[1])
    return np.stack([slots, circuit.units["slot"][units]], axis=1).astype(np.int32) - 1


@compiled
def _gains(units: Array, source: Integers, values: Floats, deltas: Floats) -> Floats:
    """`[unit, slot]`: the squared gradient of each absent link, over its variance."""
    rows, slots = values.shape
    gains = np.zeros((len(units), slots), np.float32)
    spread = np.empty(slots, np.float32)
    first_output = slots - 1 - units[-1].target
    for u in range(len(units)):
        earlier, slope = min(np.int64(units[u].slot), first_output), gains[u]
        for slot in range(earlier):
            spread[slot] = 1e-12
        for row in range(rows):
            delta = deltas[row, u]
            if delta * delta > 1e-16:  # Smaller ones would only add slow, denormal numbers.
                for slot in range(earlier):
                    pull = delta * values[row, slot]
                    slope[slot] += pull
                    spread[slot] += pull * pull
        for slot in range(earlier):
            slope[slot] *= slope[slot] / spread[slot]
        for c in range(units[u].first, units[u].last):
            slope[source[c]] = 0
    return gains

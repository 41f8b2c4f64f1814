"""The same training in JAX: one jitted scan over the patterns, for a batch of masked networks.

Backpropagation is written out. Which layout XLA does best with depends on the task, so there are
two: `vmap` over single networks, and the batch as every array's last axis.
"""

import jax
import jax.numpy as jnp
import numpy as np

LAYOUTS = "vmap", "batch-last"
UNROLLS = 1, 2, 4, 8
"""How many patterns the scan takes in one turn of its loop."""


def _masks(encoding, genotypes):
    """For each unit of the matrix, `[source, network]`, with the bias as source 0."""
    inputs = encoding.task.inputs.shape[1]
    units = inputs + encoding.settings.network.hidden + encoding.task.targets.shape[1]
    bits = np.array([list(map(int, g)) for g in genotypes], np.float32)
    bits = np.roll(bits.reshape(-1, units, units + 1), 1, axis=2)
    return [jnp.asarray(bits[:, unit, : unit + 1].T) for unit in range(inputs, units)]


def _forward_one(weights, x):
    y = jnp.concatenate([jnp.ones(1), x])
    for weight in weights:
        y = jnp.append(y, jax.nn.sigmoid((weight * y).sum()))
    return y


def _forward_batch(weights, x):
    y = [jnp.full(weights[0].shape[1], value) for value in (1.0, *x)]
    for weight in weights:
        y.append(jax.nn.sigmoid(sum(w * signal for w, signal in zip(weight, y, strict=True))))
    return y


def trainer(encoding, genotypes, layout, unroll):
    """A function that trains each genotype once, and returns the TSSEs."""
    task, settings = encoding.task, encoding.settings.training
    first, hidden = 1 + task.inputs.shape[1], encoding.settings.network.hidden
    forward = _forward_one if layout == "vmap" else _forward_batch

    def train(weights, masks):
        zero = jnp.zeros(weights[0].shape[1:])

        def present(state, pattern):
            (weights, changes, tsse), (x, target) = state, pattern
            y = forward(weights, x)
            misses = [wanted - got for wanted, got in zip(target, y[first + hidden :], strict=True)]
            errors, moved = [zero] * hidden + misses, list(changes)
            for unit in reversed(range(len(weights))):
                delta = errors[unit] * y[first + unit] * (1 - y[first + unit])
                for earlier in range(unit):
                    errors[earlier] += weights[unit][first + earlier] * delta
                gradient = delta * jnp.asarray(y[: first + unit]) * masks[unit]
                moved[unit] = settings.rate * gradient + settings.momentum * changes[unit]
            weights = [weight + change for weight, change in zip(weights, moved, strict=True)]
            return (weights, moved, tsse + sum(miss * miss for miss in misses)), None

        def epoch(_, state):
            patterns = task.inputs, task.targets
            return jax.lax.scan(present, (*state[:2], zero), patterns, unroll=unroll)[0]

        start = weights, [0 * weight for weight in weights], zero
        return jax.lax.fori_loop(0, settings.epochs, epoch, start)[2]

    rng, masks = np.random.default_rng(0), _masks(encoding, genotypes)
    weights = [mask * rng.uniform(-0.5, 0.5, mask.shape).astype(np.float32) for mask in masks]
    jitted = jax.jit(jax.vmap(train, in_axes=1) if layout == "vmap" else train)
    return lambda: np.asarray(jitted(weights, masks))

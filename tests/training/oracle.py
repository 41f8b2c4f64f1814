"""Backpropagation for one replicate, slow and obvious, in double precision."""

import numpy as np

FUNCTIONS = {
    "logistic": lambda net: 1 / (1 + np.exp(-net)),
    "tanh": np.tanh,
    "elu": lambda net: net if net > 0 else np.expm1(net),
    "relu": lambda net: max(net, 0.0),
    "linear": lambda net: net,
    "softmax": lambda net: net,
}


def forward(network, weights, inputs):
    """Every unit's output, with the bias's 1 last."""
    links = list(zip(network.links(), weights, strict=True))
    y = np.array([*inputs, *[0.0] * len(network.units), 1.0])
    for number, unit in enumerate(network.units, network.inputs):
        net = sum(w * y[source] for (source, to), w in links if to == number)
        y[number] = FUNCTIONS[unit.activation](net)
    if network.units[-1].activation == "softmax":
        powers = np.exp(y[-1 - network.outputs : -1])
        y[-1 - network.outputs : -1] = powers / powers.sum()
    return y


def outputs(network, weights, inputs):
    return forward(network, weights, inputs)[-1 - network.outputs : -1]


def train(network, weights, inputs, targets, order, rule, seen=None):
    """A logistic network's weights after the rows in `order`, and each row's squared error."""
    links, first_output = list(network.links()), network.inputs + network.hidden
    free = (-np.inf, np.inf)
    bounds = np.array([b for u in network.units for b in u.bounds or [free] * len(u.sources)])
    weights, change, errors = np.array(weights, float), np.zeros(len(links)), []
    for row in order:
        y = forward(network, weights, inputs[row])
        miss = (targets[row] - y[first_output:-1]) * (seen is None or seen[row])
        errors.append(miss @ miss)
        delta = np.zeros(len(y))
        for number in reversed(range(network.inputs, first_output + network.outputs)):
            fed = zip(links, weights, strict=True)
            delta[number] = sum(w * delta[to] for (source, to), w in fed if source == number)
            is_output = number >= first_output
            if is_output:
                delta[number] += miss[number - first_output]
            delta[number] *= y[number] * (1 - y[number]) + is_output * rule.offset
        gradient = np.array([delta[to] * y[source] for source, to in links])
        change = rule.rate * gradient + rule.momentum * change
        weights = np.clip(weights + change, *bounds.reshape(-1, 2).T)
    return weights, np.array(errors)


def gradient(network, weights, inputs, targets, row_weights):
    """Of cross-entropy, or half the squared error for a linear output, by finite differences."""

    def loss(weights):
        y = np.array([outputs(network, weights, row) for row in inputs])
        errors = {
            "linear": lambda: (targets - y) ** 2 / 2,
            "logistic": lambda: -np.log(targets * y + (1 - targets) * (1 - y)),
            "softmax": lambda: -targets * np.log(y),
        }
        return row_weights @ errors[network.units[-1].activation]().sum(axis=1)

    nudges = np.eye(len(weights)) * 1e-6
    return np.array([(loss(weights + nudge) - loss(weights - nudge)) / 2e-6 for nudge in nudges])

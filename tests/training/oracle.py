"""Backpropagation for one replicate, slow and obvious, in double precision."""

import numpy as np

FUNCTIONS = {
    "logistic": (lambda net: 1 / (1 + np.exp(-net)), lambda y: y * (1 - y)),
    "tanh": (np.tanh, lambda y: 1 - y * y),
    "elu": (lambda net: net if net > 0 else np.expm1(net), lambda y: min(y + 1, 1.0)),
    "relu": (lambda net: max(net, 0.0), lambda y: float(y > 0)),
    "linear": (lambda net: net, lambda y: 1.0),
    "softmax": (lambda net: net, None),
}


def forward(network, weights, inputs):
    """Every unit's output, with the bias's 1 last."""
    links = list(zip(network.links(), weights, strict=True))
    y = np.array([*inputs, *[0.0] * len(network.units), 1.0])
    for number, unit in enumerate(network.units, network.inputs):
        net = sum(w * y[source] for (source, to), w in links if to == number)
        y[number] = FUNCTIONS[unit.activation][0](net)
    if network.units[-1].activation == "softmax":
        powers = np.exp(y[-1 - network.outputs : -1])
        y[-1 - network.outputs : -1] = powers / powers.sum()
    return y


def outputs(network, weights, inputs):
    return forward(network, weights, inputs)[-1 - network.outputs : -1]


def train(network, weights, inputs, targets, order, rule, seen=None):
    """The weights after presenting the rows in `order`, and each presentation's squared error."""
    links, first_output = list(network.links()), network.inputs + network.hidden
    free = (-np.inf, np.inf)
    bounds = np.array([b for u in network.units for b in u.bounds or [free] * len(u.sources)])
    weights, change, errors = np.array(weights, float), np.zeros(len(links)), []
    for step, row in enumerate(order):
        y = forward(network, weights, inputs[row])
        miss = (targets[row] - y[first_output:-1]) * (seen is None or seen[row])
        errors.append(miss @ miss)
        delta = np.zeros(len(y))
        for number, unit in reversed(list(enumerate(network.units, network.inputs))):
            fed = zip(links, weights, strict=True)
            delta[number] = sum(w * delta[to] for (source, to), w in fed if source == number)
            is_output = number >= first_output
            if is_output:
                delta[number] += miss[number - first_output]
            if not (is_output and rule.cross_entropy):
                delta[number] *= FUNCTIONS[unit.activation][1](y[number]) + is_output * rule.offset
        rate = rule.rate + (rule.final_rate - rule.rate) * step / len(order)
        gradient = np.array([delta[to] * y[source] for source, to in links])
        change = rate * gradient + rule.momentum * change
        weights = np.clip(weights + change, *bounds.reshape(-1, 2).T)
    return weights, np.array(errors)

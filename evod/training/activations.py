"""Activations and their derivatives, on sixteen values at once."""

from typing import get_args

from evod.networks.network import Activation
from evod.training.compiling import inlined
from evod.training.lanes import Lanes, exp, if_less, splat

ACTIVATIONS: tuple[Activation, ...] = get_args(Activation)
LOGISTIC, TANH, RELU, ELU, LINEAR, SOFTMAX = range(len(ACTIVATIONS))


@inlined
def logistic(net: Lanes) -> Lanes:
    return 1.0 / (1.0 + exp(net, -1.0))


@inlined
def activate(net: Lanes, activation: int) -> Lanes:
    if activation == LOGISTIC:
        return logistic(net)
    if activation == TANH:
        return 2.0 / (1.0 + exp(net, -2.0)) - 1.0
    if activation == RELU:
        return if_less(net, 0.0, 0.0, net)
    if activation == ELU:
        return if_less(net, 0.0, exp(net, 1.0) - 1.0, net)
    return net


@inlined
def derivative(output: Lanes, activation: int) -> Lanes:
    if activation == LOGISTIC:
        return output * (1.0 - output)
    if activation == TANH:
        return 1.0 - output * output
    if activation == RELU:
        return if_less(0.0, output, 1.0, 0.0)
    if activation == ELU:
        return if_less(output, 0.0, output + 1.0, 1.0)
    return splat(1.0)

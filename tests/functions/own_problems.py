"""A problem for each kind of genome, as a user would write them."""

import random

import numpy as np

import evod


def noise(seed):
    return random.Random(seed).gauss(0, 0.05)


def tuned(genome, seed):
    fitness = -abs(np.log(genome["width"] / 60)) - abs(np.log10(genome["rate"]) + 2) / 4
    fitness += 0.3 * (genome["act"] == "tanh")
    return {"fitness": fitness + noise(seed), "parameters": 10 * genome["width"]}


genes = evod.Space(
    width=evod.Integer(4, 256, log=True),
    rate=evod.Real(1e-4, 1, log=True),
    act=evod.Choice("relu", "tanh"),
)
space = evod.Problem(tuned, genes, direction="maximize")
front = evod.Problem(tuned, genes, direction="maximize", cost="parameters")


def sphere(x, seed):
    return float(((x - 1) ** 2).sum()) + noise(seed)


vector = evod.Problem(sphere, evod.Vector(4, -5, 5))


def imitate(controller, seed):
    rows = (-1, -1), (-1, 1), (1, -1), (1, 1)
    return sum((controller(row)[0] - 0.8 * row[0]) ** 2 for row in rows) + noise(seed)


controller = evod.Problem(imitate, evod.Controller(2, 1))


def twenty_links(network, seed):
    return abs(network.connections - 20) + noise(seed)


matrix = evod.Problem(twenty_links, evod.Matrix(3, 2, hidden=4, forbid=["inputs>outputs"]))
modular = evod.Problem(twenty_links, evod.Modular(3, 2, modules=2))
lsystem = evod.Problem(twenty_links, evod.LSystem(3, 2))


class Bits:
    def random_genotype(self, rng):
        return [rng.randrange(2) for _ in range(24)]

    def crossover(self, a, b, rng):
        cut = rng.randrange(24)
        return a[:cut] + b[cut:]

    def mutate(self, bits, rng):
        bits[rng.randrange(24)] ^= 1
        return bits


own = evod.Problem(lambda bits, seed: sum(bits) + noise(seed), Bits(), "maximize")


def descend(genome, seed, state):
    """A step downhill from where its parent stood."""
    x = np.full(3, 10.0) if state is None else state["x"]
    x -= genome["rate"] * x
    return {"fitness": float(x @ x) + noise(seed), "state": {"x": x}}


inheriting = evod.Problem(descend, evod.Space(rate=evod.Real(0.01, 0.3)))


def halfway(a, b, rng):
    return [(x + y) / 2 for x, y in zip(a, b, strict=True)]


def redraw_one(x, rng):
    x[rng.randrange(len(x))] = rng.uniform(-5, 5)
    return x


def tournament(members, rng):
    return members[min(rng.randrange(len(members)) for _ in range(3))]


operators = evod.Problem(
    sphere, evod.Vector(4, -5, 5), crossover=halfway, mutate=redraw_one, select=tournament
)

ALL = "space front vector controller matrix modular lsystem own inheriting operators".split()  # noqa: SIM905

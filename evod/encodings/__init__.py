"""The papers' genotypes: how they are drawn, crossed, mutated and developed into networks."""

from evod.encodings.base import NetworkEncoding
from evod.encodings.lsystem import LSystem
from evod.encodings.matrix import Matrix
from evod.encodings.modular import Modular

ENCODINGS: dict[str, type[NetworkEncoding]] = {
    "matrix": Matrix,
    "modular": Modular,
    "lsystem": LSystem,
}

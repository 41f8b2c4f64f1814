"""Genotypes: how they are drawn, crossed, mutated and developed into networks."""

from collections.abc import Callable

from evod.encodings.base import Encoding
from evod.encodings.lsystem import LSystem
from evod.encodings.matrix import Matrix
from evod.encodings.modular import Modular
from evod.networks.settings import Settings
from evod.networks.task import Task

__all__ = ["ENCODINGS", "Encoding", "encoding_for"]

ENCODINGS: dict[str, Callable[[Settings, Task], Encoding]] = {
    "matrix": Matrix,
    "modular": Modular,
    "lsystem": LSystem,
}


def encoding_for(settings: Settings, task: Task) -> Encoding:
    if settings.network.encoding == "sparse":
        from evod.problems.tables.search.sparse import Sparse

        return Sparse(settings, task)
    return ENCODINGS[settings.network.encoding](settings, task)

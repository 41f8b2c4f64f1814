"""A table as the database keeps it, in parts that are read separately."""

from dataclasses import dataclass, replace
from functools import cache

import numpy as np
from pydantic import TypeAdapter

from evod.core.blobs import pack, unpack
from evod.networks.preprocessing import Preprocessing
from evod.networks.task import Task
from evod.problems.tables.table import Sample, Sealed, Summary, Table

_ARRAYS = "inputs", "targets", "folds", "repeats", "groups"


@dataclass(frozen=True)
class About:
    """All of a table but its rows."""

    summary: Summary
    preprocessing: Preprocessing
    input_names: tuple[str, ...]
    output_names: tuple[str, ...]

    def empty_task(self) -> Task:
        """Enough to develop genotypes."""
        names = self.input_names, self.output_names
        inputs, targets = (np.empty((0, len(side)), np.float32) for side in names)
        columns = tuple(feature.column for feature in self.preprocessing.features)
        return Task(self.summary.kind, inputs, targets, *names, input_columns=columns)


@cache
def _adapter() -> TypeAdapter[About]:
    return TypeAdapter(About)


def parts(table: Table) -> dict[str, bytes]:
    task = table.task
    about = About(table.summary, table.preprocessing, task.input_names, task.output_names)
    return {
        "about": _adapter().dump_json(about),
        "search": pack({name: getattr(task, name) for name in _ARRAYS}),
        "sealed": pack(table.sealed and vars(table.sealed)),
        "sample": pack(table.sample and vars(table.sample)),
    }


def read_about(content: bytes) -> About:
    return _adapter().validate_json(content)


def read_task(about: About, content: bytes) -> Task:
    return replace(about.empty_task(), **unpack(content))


def read_sealed(content: bytes) -> Sealed | None:
    arrays = unpack(content)
    return Sealed(**arrays) if arrays else None


def read_sample(content: bytes) -> Sample | None:
    arrays = unpack(content)
    return Sample(**arrays) if arrays else None

"""The hash by which a stored experiment knows its table again.

Databases hold it, so for a given file it must never change. It therefore rests on a coarse reading
that no inference touches: letter case is ignored, the usual words are missing, and codes that are
too long for a double count as that double.
"""

from collections.abc import Mapping
from hashlib import blake2b

import numpy as np

from evod.core.arrays import Doubles
from evod.networks.description import ColumnDescription
from evod.problems.tables import roles
from evod.problems.tables.reading.columns import Categories, Column, Values, as_array, take
from evod.problems.tables.reading.spelling import MISSING, name_key, plain_key
from evod.problems.tables.targets import Answers


def digest(
    candidates: Mapping[str, roles.Candidate], categories: Mapping[str, Column], answers: Answers
) -> str:
    """`categories` has the cells of those of the `candidates` that are categories."""
    labels, values = _coarse_answers(answers)
    answered = ~np.isnan(values)
    found = blake2b(repr(labels).encode(), digest_size=16)
    found.update(values[answered].tobytes())
    for name, candidate in candidates.items():
        column = _coarse(categories[name], candidate) if name in categories else candidate.values
        column = take(column, answered)
        if roles.why_useless(column) != "empty":
            keys = column.keys if isinstance(column, Categories) else []
            found.update(repr((name_key(name), keys)).encode())
            found.update(as_array(column).tobytes())
    return found.hexdigest()


def _coarse_answers(answers: Answers) -> tuple[list[str], Doubles]:
    keys = [plain_key(label) for label in answers.labels]
    number = {key: n for n, key in enumerate(dict.fromkeys(k for k in keys if k not in MISSING))}
    if len(number) == len(keys) or len(number) < 2:
        return keys, answers.values
    renumbered = np.array([*(number.get(key, np.nan) for key in keys), np.nan])
    return list(number), renumbered[np.nan_to_num(answers.values, nan=-1).astype(np.intp)]


def _coarse(column: Column, candidate: roles.Candidate) -> Values:
    found = Categories.of(column.text, plain_key, MISSING)
    if not candidate.forced and all(map(str.isdecimal, found.keys)):
        return column.convert(float, ColumnDescription(column.name, "number"))
    return found

"""Finding a column that names groups of rows, such as a subject or a device."""

import re
from collections.abc import Mapping

import numpy as np

from evod.core.arrays import Doubles, Integers
from evod.problems.tables.reading.columns import Categories, Values, as_array, take
from evod.problems.tables.reading.spelling import words
from evod.problems.tables.splits.evidence import Evidence, means, numbered, share_between, within

_THINGS = (
    "subject|subj|patient|participant|person|individual|volunteer|speaker|writer|author|user|"
    "customer|client|student|player|athlete|animal|mouse|rat|household|family|device|sensor|"
    "machine|unit|engine|vehicle|specimen|session|recording|batch|lot|site|station|hospital|"
    "school|group|cluster|series"
)
_THING = re.compile(rf"({_THINGS})( ?(id|no|nr|num|number|name|code|key))?")
_ID = re.compile(r"(?!.*(type|kind|class|category|status))((.* )?(id|uuid|guid)|id .*|[psu]id)")

FEWEST_THINGS, FEWEST_GROUPS = 5, 8
"""Fewer values than this are kinds, which new rows will be of too. The first is for a column
whose name says that they are individuals."""
RECUR = 1.9
"""The least mean number of rows to a key."""
CLUSTERED = 0.25
"""The share of variance that lies between the groups of a key: that of the measurements on
average or, where there are other signs, that of a simple model's errors."""
MOST_TRIED = 64


def is_named_as_key(name: str) -> bool:
    return bool(_THING.fullmatch(words(name)) or _ID.fullmatch(words(name)))


def groups_of(values: Values) -> Integers:
    """Numbered without gaps. A row with no key is a group of its own."""
    keys = as_array(values)
    is_missing = keys < 0 if isinstance(values, Categories) else np.isnan(keys)
    return numbered(np.where(is_missing, -1 - np.arange(len(keys)), numbered(keys)))


def by_name(columns: Mapping[str, Values], evidence: Evidence) -> str | None:
    """A column that is named as a key and recurs, if its rows resemble each other in any way.

    Of several, it is that with the largest groups: a subject's sessions lie within the subject.
    """
    found = []
    for name, values in columns.items():
        if not is_named_as_key(name) or not is_code(values):
            continue
        groups, is_thing = groups_of(values), bool(_THING.fullmatch(words(name)))
        count, sample = groups.max() + 1, numbered(groups[evidence.rows])
        if _could_be_key(groups, FEWEST_THINGS if is_thing else FEWEST_GROUPS, sample, evidence):
            others = evidence.matrix([other for other in evidence.numbers if other != name])
            series = np.c_[within(evidence.classes, others), evidence.residuals([name])]
            if share_between(sample, series).any():
                found.append((not is_thing, count, name))
    return min(found)[-1] if found else None


def by_content(columns: Mapping[str, Values], evidence: Evidence) -> str | None:
    """A column within whose values the measurements cluster, or other columns are constant.

    There must be measurements. A designed experiment has none: all its columns have few values.
    """
    distinct = {name: len(np.unique(as_array(v))) for name, v in evidence.columns.items()}
    found = []
    recurring = [n for n in columns if FEWEST_GROUPS <= distinct[n] <= len(evidence.rows) / RECUR]
    for name in sorted(recurring, key=lambda n: not is_code(columns[n]))[:MOST_TRIED]:
        groups = groups_of(take(columns[name], evidence.rows))
        measured = [n for n in evidence.numbers if distinct[n] > 1.5 * distinct[name]]
        if not measured or not _could_be_key(groups, FEWEST_GROUPS, groups, evidence):
            continue
        clustering = _own_share(groups, within(evidence.classes, evidence.matrix(measured))).mean()
        first = np.unique(groups, return_index=True)[1][groups]
        constant = [
            other
            for other, values in evidence.columns.items()
            if 1 < distinct[other] <= distinct[name]
            and np.array_equal(as_array(values), as_array(values)[first], equal_nan=True)
        ]
        # A fraction that recurs may be a mere coincidence of rounding, unless another goes with it.
        clusters = len(measured) > 1 and (is_code(columns[name]) or len(constant) > 1)
        if not (clusters and clustering >= CLUSTERED / 2) and len(constant) < 3:
            continue
        errors = _own_share(groups, evidence.residuals(constant)).max()
        if (clusters and clustering >= CLUSTERED) or errors >= CLUSTERED:
            found.append((len(constant), clustering, is_code(columns[name]), name))
    return max(found)[-1] if found else None


def is_code(values: Values) -> bool:
    """Text or whole numbers."""
    return isinstance(values, Categories) or not (values % 1 > 0).any()


def _could_be_key(groups: Integers, fewest: int, sample: Integers, evidence: Evidence) -> bool:
    """Groups must recur, none may be most of the table, and a class must outlast one group."""
    sizes = np.bincount(groups)
    if not fewest <= len(sizes) <= len(groups) / RECUR or 2 * sizes.max() > len(groups):
        return False
    pairs = np.unique(evidence.classes * len(groups) + sample)
    return bool(np.mean(np.bincount(pairs // len(groups))[evidence.classes] > 2) > 0.5)


def _own_share(groups: Integers, series: Doubles) -> Doubles:
    """The share of each column's variance by which a group differs from the next in number.

    So a quantity that the column merely rises or falls with does not count.
    """
    sizes, centers = np.bincount(groups), means(groups, series)
    noise = ((series - centers[groups]) ** 2).sum(axis=0) / (len(groups) - len(sizes))
    weights = 1 / (1 / sizes[1:] + 1 / sizes[:-1])
    steps = (weights[:, None] * np.diff(centers, axis=0) ** 2 - noise).sum(axis=0)
    own = steps / (2 * weights.sum()) / (series.var(axis=0) + 1e-9)
    return np.asarray(np.minimum(own, share_between(groups, series)))

"""Finding a column that names groups of rows, such as a subject or a device."""

import re
from collections.abc import Mapping

import numpy as np

from evod.core.arrays import Doubles, Integers
from evod.problems.tables.reading.columns import Categories, Values, as_array, take
from evod.problems.tables.reading.spelling import words
from evod.problems.tables.splits.evidence import Evidence, means, numbered, share_between, within

_BEINGS = (
    "subject|subj|patient|participant|person|individual|volunteer|speaker|writer|user|athlete|"
    "animal|mouse|rat"
)
_THINGS = (
    "author|customer|client|student|player|household|family|device|sensor|machine|unit|engine|"
    "vehicle|specimen|session|recording|batch|lot|site|station|hospital|school|group|"
    "cluster|series"
)
_BEING, _THING = (
    re.compile(rf"({kinds})( ?(id|no|nr|num|number|name|code|key))?")
    for kinds in (_BEINGS, f"{_BEINGS}|{_THINGS}")
)
_ID = re.compile(r"(?!.*(type|kind|class|category|status))((.* )?(id|uuid|guid)|id .*|[psu]id)")

FEWEST_BEINGS, FEWEST_THINGS, FEWEST_GROUPS = 3, 5, 8
"""Fewer values than this are kinds, which new rows will be of too. The first two are for a column
whose name says that they are individuals."""
FEWEST_SERIALS = 20
RECUR, RECUR_IF_NAMED = 1.9, 1.1
"""The least mean number of rows to a key."""
CLUSTERED = 0.25
"""The share of variance that lies between the groups of a key: that of the measurements on
average or, where there are other signs, that of a simple model's errors."""
FINE = 200
"""A number with so many values is a measurement, however many a key of text has."""
MOST_TRIED = 64


def is_named_as_key(name: str) -> bool:
    return bool(_THING.fullmatch(words(name)) or _ID.fullmatch(words(name)))


def _are_serials(values: Values) -> bool:
    """Many codes such as S17, which number individuals whatever their column is called."""
    if not isinstance(values, Categories) or len(values.keys) < FEWEST_SERIALS:
        return False
    forms = {re.sub(r"\d+$", "0", key) for key in values.keys}
    return len(forms) == 1 and any(map(str.isalpha, forms.pop()))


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
        if not (_are_serials(values) or (is_named_as_key(name) and is_code(values))):
            continue
        groups, is_thing = groups_of(values), bool(_THING.fullmatch(words(name)))
        count, sample = groups.max() + 1, numbered(groups[evidence.rows])
        fewest = FEWEST_THINGS if is_thing else FEWEST_GROUPS
        fewest = FEWEST_BEINGS if _BEING.fullmatch(words(name)) else fewest
        if fewest <= count <= len(groups) / RECUR_IF_NAMED and _can_split(sample, evidence, 2):
            others = evidence.matrix([other for other in evidence.numbers if other != name])
            errors, others = evidence.residuals([name]), within(evidence.classes, others)
            # If it seldom recurs, the target must show the tie. If it has few values, the inputs
            # must: a handful of sites that only shift the target are worth more as an input.
            signs = [errors] if count >= FEWEST_GROUPS or fewest == FEWEST_BEINGS else []
            signs += [others] if count <= len(groups) / RECUR else []
            if any(share_between(sample, series).any() for series in signs):
                found.append((not is_thing, count, name))
    return min(found)[-1] if found else None


def by_content(columns: Mapping[str, Values], evidence: Evidence) -> str | None:
    """A column within whose values the measurements cluster, or other columns are constant.

    There must be measurements. A designed experiment has none: all its columns have few values.
    """
    distinct = {name: len(np.unique(as_array(v))) for name, v in evidence.columns.items()}
    found = []
    rows = len(evidence.rows)

    def recurs(name: str) -> bool:
        # A large table's sample may hold only a row or two of each group.
        if distinct[name] > rows / RECUR and isinstance(text := columns[name], Categories):
            return len(text.keys) <= len(text.codes) / RECUR
        return FEWEST_GROUPS <= distinct[name] <= rows / RECUR

    for name in sorted(filter(recurs, columns), key=lambda n: not is_code(columns[n]))[:MOST_TRIED]:
        groups = groups_of(take(columns[name], evidence.rows))
        least = min(1.5 * distinct[name], FINE if isinstance(columns[name], Categories) else rows)
        measured = [n for n in evidence.numbers if distinct[n] > least]
        if not measured or not _can_split(groups, evidence, 3):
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


def _can_split(groups: Integers, evidence: Evidence, per_class: int) -> bool:
    """Some must recur, none may be most of the table, and most classes must have `per_class`."""
    sizes = np.bincount(groups)
    if len(sizes) > 0.99 * len(groups) or 2 * sizes.max() > len(groups):
        return False
    pairs = np.unique(evidence.classes * len(groups) + groups)
    return bool(np.mean(np.bincount(pairs // len(groups))[evidence.classes] >= per_class) > 0.5)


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

"""What ties a table's rows together, so that a random split would flatter a network."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np

from evod.core.arrays import Doubles, Integers
from evod.core.errors import InputError
from evod.networks.description import Split
from evod.problems.tables.reading.columns import Categories, Values
from evod.problems.tables.reading.spelling import natural_key
from evod.problems.tables.roles import Candidate
from evod.problems.tables.splits import clusters, keys, order
from evod.problems.tables.splits.evidence import Evidence, numbered

NAMES_GROUP, TELLS_TIME = "names the group", "tells the time"


@dataclass(frozen=True, eq=False)
class Ties:
    split: Split = field(default_factory=Split)
    units: Integers | None = None
    """Each row's group, or its place in time."""
    no_inputs: Mapping[str, str] = field(default_factory=dict)
    """The columns that could tell nothing of a new group or a later time, and why."""


def find(columns: Mapping[str, Candidate], evidence: Evidence, rows: int) -> Ties:
    """The surest signs come first. The inputs are those of `columns` that `evidence` has."""
    if len(evidence.rows) < order.FEWEST_ROWS:
        return Ties()
    values = {name: column.values for name, column in columns.items()}
    clocks = [n for n, c in columns.items() if order.is_time(n, c.how.type, c.values)]
    undated = {n: v for n, v in values.items() if n not in clocks and columns[n].how.type != "date"}
    inputs = {name: undated[name] for name in evidence.columns if name in undated}
    texts = {name: v for name, v in inputs.items() if isinstance(v, Categories)}
    if key := keys.by_name(undated, evidence) or keys.by_content(texts, evidence):
        return by_group(key, columns)

    # A sorted clock is the likeliest to be the rows' own, and then the finest.
    times = {name: np.asarray(values[name]) for name in clocks}
    clocks.sort(key=lambda n: (not order.is_sorted(times[n]), -len(np.unique(times[n]))))
    # A time in no order, with nothing beside it, is the x of a curve.
    is_clock = clocks and (inputs or order.is_sorted(times[clocks[0]]))
    if is_clock:
        timed = by_order(clocks[0], columns, rows)
        if order.depends_on_time(evidence, times[clocks[0]], {*clocks, *timed.no_inputs}):
            return timed
    if order.depends_on_place(evidence, clocks):
        follows = is_clock and order.is_sorted(times[clocks[0]], share=0.9)
        return by_order(clocks[0] if follows else "", columns, rows)

    if key := keys.by_content({n: v for n, v in inputs.items() if n not in texts}, evidence):
        return by_group(key, columns)
    if (found := clusters.find(values, evidence)) is not None:
        return Ties(Split("group"), found)
    return Ties()


def by_group(key: str, columns: Mapping[str, Candidate]) -> Ties:
    """Other names for the same groups are no inputs either. A group's weight or height is one."""
    groups = keys.groups_of(columns[key].values)
    if groups.max() < 2:
        raise InputError(
            f"{key!r} names fewer than 3 groups, too few to search on some and test on another. "
            "Add groups, or give the rows to test on with --test."
        )
    first = np.unique(groups, return_index=True)[1][groups]

    def names_groups(name: str, values: Values) -> bool:
        if name != key and not isinstance(values, Categories) and not keys.is_named_as_key(name):
            return False
        if not keys.is_code(values):
            return False
        own = keys.groups_of(values)  # They may lie within the groups, as sessions in a subject.
        is_alias = own.max() == groups.max() and (own == own[first]).all()
        is_part = (
            keys.is_named_as_key(name) and len(np.unique(own * len(own) + groups)) == own.max() + 1
        )
        return bool(is_alias or is_part)

    names = [name for name, column in columns.items() if names_groups(name, column.values)]
    return Ties(Split("group", key), groups, dict.fromkeys(names, NAMES_GROUP))


def by_order(clock: str, columns: Mapping[str, Candidate], rows: int) -> Ties:
    """With no `clock`, in the order of the file.

    Whatever only rises or falls with time tells it, but for a flag that has changed once.
    """
    places = places_of(columns[clock].values) if clock else np.arange(rows)
    if places.max() < 2:
        raise InputError(f"{clock!r} has fewer than 3 different times. Name another with --order.")
    if clock and isinstance(text := columns[clock].values, Categories):
        # Words, such as the months' names, would be put in the order of the alphabet.
        forms = {re.sub(r"\d+", "0", key) for key in text.keys}
        if len(forms) > 1:
            raise InputError(f"The order of {clock!r} is not plain. Give it as dates or numbers.")
    sequence = np.argsort(places, stable=True)

    def tells_time(values: Doubles) -> bool:
        return order.is_sorted(values[sequence]) and len(np.unique(values)) > 2

    numbers = {n: c.values for n, c in columns.items() if not isinstance(c.values, Categories)}
    names = [
        name for name in columns if name == clock or (name in numbers and tells_time(numbers[name]))
    ]
    return Ties(Split("order", clock), places, dict.fromkeys(names, TELLS_TIME))


def places_of(times: Values) -> Integers:
    """Each row's place in time. Rows with none come first, and `week 9` is before `week 10`."""
    if not isinstance(times, Categories):
        return numbered(np.nan_to_num(times, nan=-np.inf))
    return numbered(np.r_[numbered(np.array([*map(natural_key, times.keys)])), -1][times.codes])

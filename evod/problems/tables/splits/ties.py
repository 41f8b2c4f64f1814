"""What ties a table's rows together, so that a random split would flatter a network."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np

from evod.core.arrays import Integers
from evod.core.errors import InputError
from evod.networks.description import Split
from evod.problems.tables.reading.columns import Categories, Values
from evod.problems.tables.roles import Candidate
from evod.problems.tables.splits import clocks, clusters, keys, order
from evod.problems.tables.splits.evidence import Evidence, is_sorted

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
    times = clocks.find(columns)
    undated = {n: v for n, v in values.items() if n not in times and columns[n].how.type != "date"}
    inputs = {name: undated[name] for name in evidence.columns if name in undated}
    texts = {name: v for name, v in inputs.items() if isinstance(v, Categories)}
    if key := keys.by_name(undated, evidence) or keys.by_content(texts, evidence):
        return by_group(key, columns)
    # A time in no order, with nothing beside it, is the x of a curve.
    if timed := _by_time(times, columns, evidence, rows, only_if_sorted=not inputs):
        return timed
    if key := keys.by_content({n: v for n, v in inputs.items() if n not in texts}, evidence):
        return by_group(key, columns)
    if (found := clusters.find(values, evidence)) is not None:
        return Ties(Split("group"), found)
    return Ties()


def _by_time(
    times: Mapping[str, Integers],
    columns: Mapping[str, Candidate],
    evidence: Evidence,
    rows: int,
    only_if_sorted: bool,
) -> Ties | None:
    """By the first of the clocks in `times`, or else by the order of the file."""
    timers = {name for name, column in columns.items() if clocks.is_stopwatch(name, column)}
    timers |= {part for name in times for part in (name, *clocks.finer_parts(name, columns))}
    clock, places = next(iter(times.items()), ("", np.arange(rows)))
    if clock and (is_sorted(places) or not only_if_sorted):
        timed = _in_time(clock, places, columns)
        if order.depends_on_time(evidence, places, {*timers, *timed.no_inputs}):
            return timed
    if not order.depends_on_place(evidence, timers):
        return None
    if is_sorted(places, share=0.9):
        return _in_time(clock, places, columns)
    return _in_time("", np.arange(rows), columns)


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


def by_order(clock: str, columns: Mapping[str, Candidate]) -> Ties:
    places = clocks.places(clock, columns)
    if places.max() < 2:
        raise InputError(f"{clock!r} has fewer than 3 different times. Name another with --order.")
    return _in_time(clock, places, columns)


def _in_time(clock: str, places: Integers, columns: Mapping[str, Candidate]) -> Ties:
    """Whatever only rises or falls with time tells it, but for a flag that has changed once."""
    sequence = np.argsort(places, stable=True)

    def tells_time(values: Values) -> bool:
        if isinstance(values, Categories):
            return False
        return (
            is_sorted(values[sequence])
            and not clocks.restarts(values[sequence])
            and len(np.unique(values)) > 2
        )

    names = [name for name, c in columns.items() if name == clock or tells_time(c.values)]
    return Ties(Split("order", clock), places, dict.fromkeys(names, TELLS_TIME))

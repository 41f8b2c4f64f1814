"""Rows to predict or to test on, read as the training table was."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from evod.core.arrays import Doubles, Integers
from evod.core.errors import InputError, suggest
from evod.networks.description import ColumnDescription
from evod.networks.preprocessing import Feature, Preprocessing
from evod.problems.tables import targets
from evod.problems.tables.reading import inference, margins
from evod.problems.tables.reading.columns import Column, Values, take
from evod.problems.tables.reading.overrides import Overrides
from evod.problems.tables.reading.raw import RawTable, Text, length
from evod.problems.tables.reading.sources import Source, open_table
from evod.problems.tables.roles import why_useless


@dataclass(frozen=True, eq=False)
class NewRows:
    count: int
    columns: dict[str, Values]
    """Those that the features are made from."""
    kept: dict[str, Text]
    notes: list[str]
    answers: Doubles | None = None
    """As `targets.recognise` gives them."""
    tie: Values | None = None
    """The column by which the training table was split, if this one has it too."""


def read(
    source: Source, preprocessing: Preprocessing, given: Overrides, keep: Sequence[str] = ()
) -> NewRows:
    """Every row, with the columns to `keep` as they are written."""
    return _read(source, preprocessing, given, keep, answered=False)


def read_answered(
    source: Source, preprocessing: Preprocessing, given: Overrides
) -> tuple[NewRows, Doubles, Integers | None]:
    """The rows that have a target; those targets; and the rows' groups or stretches, if tied."""
    from evod.problems.tables.splits import clocks, keys, partition

    rows = _read(source, preprocessing, given, (), answered=True)
    assert rows.answers is not None
    has_target, notes = ~np.isnan(rows.answers), rows.notes
    answers, count = rows.answers[has_target], int(has_target.sum())
    if not count:
        raise InputError(f"No test row has a value of {preprocessing.target.column!r}. Add them.")
    if count < rows.count:
        notes.append(f"{rows.count - count:,} test rows are left out for having no target.")
    if preprocessing.target.labels and (new := int((answers < 0).sum())):
        notes.append(f"{new:,} test rows are of classes that training lacked, and count as wrong.")
    tie, groups = None if rows.tie is None else take(rows.tie, has_target), None
    if preprocessing.description.split.by == "order":
        places = np.arange(count) if tie is None else clocks.places_of(tie)
        groups = partition.stretches(places, partition.TESTED_STRETCHES)
    elif tie is not None:
        groups = keys.groups_of(tie)
    columns = {name: take(values, has_target) for name, values in rows.columns.items()}
    return NewRows(count, columns, {}, notes), answers, groups


def _read(
    source: Source,
    preprocessing: Preprocessing,
    given: Overrides,
    keep: Sequence[str],
    answered: bool,
) -> NewRows:
    trained, target = preprocessing.description, preprocessing.target
    is_file = isinstance(source, Path)
    if preprocessing.columns:
        trained = replace(trained, header=0)
    # A column's kind is that of its first feature: one that only says "missing" comes last.
    first = {feature.column: feature for feature in reversed(preprocessing.features)}
    kinds = {name: feature.kind for name, feature in first.items()}
    described = {name: trained.column(name) or _implied(feature) for name, feature in first.items()}
    with open_table(source, [*kinds, target.column, *keep], given, trained) as raw:
        tie = trained.column(trained.split.column) if answered else None
        if tie and (raw.matches(tie.name) or tie.name in preprocessing.columns):
            described[tie.name] = tie
        if answered:
            plain = ColumnDescription(target.column, "category" if target.labels else "number")
            how = trained.column(target.column) or plain
            described[target.column] = replace(how, type=plain.type)
        where = {name: _find(raw, name, preprocessing) for name in described}
        kept = list(dict.fromkeys(n for name in keep for n in sorted(raw.find_all([name]))))
        text = {*kept, *(where[n] for n, how in described.items() if _needs_text(raw, how, given))}
        cells = raw.load(list({*where.values(), *kept}) or [0], text)
        if answered or is_file:  # A caller in Python counts on an answer a row.
            cells = margins.without_totals(raw, cells)
        if not raw.has_header and set(kinds.values()) <= {"category"}:  # Nothing would refuse one.
            raw.notes.append(f"{raw.origin} is taken to have no header, so row 1 is answered too.")

        values: dict[str, Values] = {}
        for name, how in described.items():
            column = Column(raw, raw.names[where[name]], cells[where[name]])
            how = replace(how, missing=how.missing + inference.codes_for(column, given.missing))
            if kinds.get(name) == "missing":
                values[name] = column.presence(how)
            elif name == target.column:
                values[name] = targets.recognise(column, _settled(column, how, given), target)
            elif how.type == "date" and not (is_file or isinstance(column.cells, Text)):
                values[name] = column.numbers(how)  # Days since 1970, as the exports take them.
            else:
                values[name] = column.parse(_settled(column, how, given))
        count = length(next(iter(cells.values())))
        raw.notes += [
            f"Column {name!r} is empty, so the model has nothing to go by there."
            for name in kinds
            if count > 1 and why_useless(values[name]) == "empty"
        ]
        return NewRows(
            count,
            {name: values[name] for name in kinds},
            {raw.names[n]: Column(raw, raw.names[n], cells[n]).text for n in kept},
            raw.notes,
            np.asarray(values[target.column]) if answered else None,
            values.get(tie.name) if tie else None,
        )


def _implied(feature: Feature) -> ColumnDescription:
    """For a column that the model does not describe."""
    kind = "number" if feature.kind == "missing" else feature.kind
    return ColumnDescription(feature.column, kind, case="keep" if feature.keep_case else "")


def _needs_text(raw: RawTable, how: ColumnDescription, given: Overrides) -> bool:
    decimal = given.decimal or how.decimal
    return how.type == "category" or bool(decimal and not raw.reads_plainly(decimal))


def _settled(column: Column, trained: ColumnDescription, given: Overrides) -> ColumnDescription:
    how = inference.settle(column, trained, given)
    if how.date_order and not (trained.date_order or given.date_order):
        first = inference.WORDS[how.date_order]
        column.table.notes.append(f"Column {column.name!r} is read with {first}, as it shows.")
    return how


def _find(raw: RawTable, name: str, preprocessing: Preprocessing) -> int:
    """By name or, with no header, by its place in training, with or without the target."""
    if raw.has_header and raw.matches(name):
        return raw.find(name)
    if raw.has_header:
        role = "to score by" if name == preprocessing.target.column else "which the model needs"
        raise InputError(f"{raw.origin} has no column {name!r}, {role}. {suggest(name, raw.names)}")
    if name in (order := preprocessing.names_by_place(len(raw.names)) or []):
        return order.index(name)
    raise InputError(
        f"{raw.origin} has no header, so the column {name!r} cannot be found. Add a header or, if "
        "the training table had none, give the same columns, with or without the target."
    )

"""A training table's columns as values, with the description that was inferred for each."""

from dataclasses import dataclass

import numpy as np

from evod.core.errors import InputError, suggest
from evod.networks.description import ColumnType, Description
from evod.problems.tables import limits, suspects, targets
from evod.problems.tables.digest import digest
from evod.problems.tables.reading import inference, margins
from evod.problems.tables.reading.columns import Column, take
from evod.problems.tables.reading.overrides import Overrides
from evod.problems.tables.reading.raw import RawTable
from evod.problems.tables.reading.sources import Source, open_table
from evod.problems.tables.reading.spelling import natural_key
from evod.problems.tables.roles import Candidate
from evod.problems.tables.settings import TableSettings
from evod.problems.tables.splits import clocks, keys


@dataclass(frozen=True, eq=False)
class TrainingRows:
    """Those that have a target."""

    origin: str
    names: list[str]
    """Of all the table's columns."""
    description: Description
    """Of the file as a whole."""
    answers: targets.Answers
    candidates: dict[str, Candidate]
    """In the order of their names, so that the search is the same however they are arranged."""
    dropped: dict[str, Candidate]
    """Those of the columns that the user dropped which may still tie rows together."""
    group: str
    order: str
    """The columns that the settings name for those, if any."""
    unanswered: int
    notes: list[str]
    digest: str


def read(source: Source, settings: TableSettings) -> TrainingRows:
    named = [settings.target, settings.group, settings.order]
    named += [*settings.drop, *settings.categorical, *settings.numeric]
    known = [name for name in named if isinstance(name, str) and not name.isdecimal()]
    given = Overrides.of(dict(settings))
    with open_table(source, known, given) as raw:
        return _read(raw, settings, given)


def _read(raw: RawTable, settings: TableSettings, given: Overrides) -> TrainingRows:
    if settings.target is None:
        raise InputError(f"Name the column to predict with --target. {suggest('', raw.names)}")
    target, dropped = raw.find(settings.target), raw.find_all(settings.drop)
    group, order = (None if c is None else raw.find(c) for c in (settings.group, settings.order))
    if target in (*dropped, group, order):
        option = "--drop" if target in dropped else "--group" if target == group else "--order"
        raise InputError(f"{raw.names[target]!r} is the target. Take it out of {option}.")
    types: dict[int, ColumnType] = dict.fromkeys(raw.find_all(settings.numeric), "number")
    types |= dict.fromkeys(raw.find_all(settings.categorical), "category")
    kept = [raw.find(name, dropped) for n, name in enumerate(raw.names) if n not in dropped]
    tying = {n for n in dropped if n in (group, order) or keys.is_named_as_key(raw.names[n])}
    types |= {n: "category" for n in {group, *tying} if n is not None and n != order}
    tying |= {n for n in dropped if clocks.is_named_as_time(raw.names[n])}
    text = {target, *(n for n, kind in types.items() if kind == "category")}
    cells = margins.without_totals(raw, raw.load([*kept, *tying], text, limits.ROWS))

    otherwise = "" if settings.kind else ", or use --kind classification"
    column = Column(raw, raw.names[target], cells.pop(target), otherwise)
    kind = settings.kind or ("classification" if types.get(target) == "category" else None)
    answers = targets.understand(column, kind, given)
    notes = [*answers.notes, *([] if answers.labels else suspects.outlier(column, answers.values))]
    columns, candidates, aside = dict[str, Column](), dict[str, Candidate](), dict[str, Candidate]()
    for n in sorted(cells, key=lambda n: natural_key(raw.names[n])):
        otherwise = ", or name the column in --categorical or --drop"
        column = Column(raw, raw.names[n], cells.pop(n), otherwise)
        try:
            how = inference.describe(column, given, types.get(n))
            found = Candidate(how, column.parse(how), n in types)
        except InputError:
            if n in dropped and n != order:  # That may be why it was dropped.
                continue
            raise
        (aside if n in dropped else candidates)[how.name] = found
        if n not in dropped and how.type == "category":
            columns[how.name] = column

    answered = ~np.isnan(answers.values)

    def answering(some: dict[str, Candidate]) -> dict[str, Candidate]:
        return {name: c._replace(values=take(c.values, answered)) for name, c in some.items()}

    return TrainingRows(
        raw.origin,
        raw.names,
        raw.description,
        answers._replace(values=answers.values[answered]),
        answering(candidates),
        answering(aside),
        group="" if group is None else raw.names[group],
        order="" if order is None else raw.names[order],
        unanswered=int((~answered).sum()),
        notes=[*raw.notes, *notes],
        digest=digest(candidates, columns, answers),
    )

"""From a user's table to a task, with sealed rows that nothing is learnt from."""

import re
from collections.abc import Mapping
from hashlib import blake2b
from typing import NamedTuple

import numpy as np

from evod.core.arrays import Array, Doubles, Floats
from evod.core.errors import InputError, suggest
from evod.core.trial import derive_seed
from evod.networks.preprocessing import Feature, Preprocessing
from evod.networks.task import Task
from evod.problems.tables import features, limits, roles, splitting, targets, totals
from evod.problems.tables.baselines import linear_model, trivial_guess
from evod.problems.tables.columns import Categories, Column, Type, Values, as_array, take
from evod.problems.tables.raw import RawTable
from evod.problems.tables.reading import Source, read
from evod.problems.tables.scores import metric
from evod.problems.tables.settings import TableSettings
from evod.problems.tables.spelling import category_key, name_key
from evod.problems.tables.table import ColumnRole, Sealed, Summary, Table


class Candidate(NamedTuple):
    """A column that may become inputs."""

    kind: Type
    values: Values
    forced: bool
    """Whether the user declared its type."""


def prepare(source: Source, settings: TableSettings, seed: int) -> Table:
    named = [settings.target, *settings.drop, *settings.categorical, *settings.numeric]
    raw = read(source, [name for name in named if isinstance(name, str) and not name.isdecimal()])
    name, answers, candidates = _parse(raw, settings)
    numbers = [as_array(c.values) for c in candidates.values() if c.kind == "number"]
    totals.check_sums(raw.origin, numbers if answers.labels else [*numbers, answers.values])
    answered = ~np.isnan(answers.values)
    values = answers.values[answered]
    candidates = {n: c._replace(values=take(c.values, answered)) for n, c in candidates.items()}
    notes = [*raw.notes, *answers.notes]
    if not raw.has_header:
        notes.append("There is no header, so the columns go by their numbers.")

    # Copies of a row differ in their ids, so those are set aside before rows are compared.
    ignored = _left_out(candidates, values, np.arange(len(values)))
    compared = [c.values for n, c in candidates.items() if n not in ignored]
    groups = splitting.group_rows(map(as_array, compared), len(values))
    if splitting.too_few(groups, [c for c in compared if not isinstance(c, Categories)]):
        groups = np.arange(len(values))
        notes.append("The inputs have few combinations, so identical rows are split like others.")
    strata = values.astype(np.intp) if answers.labels else splitting.bands(values)
    rng = np.random.default_rng(derive_seed(seed, "split"))
    is_sealed = splitting.seal(groups, strata, settings.holdout, rng)
    searched, tested = np.flatnonzero(~is_sealed), np.flatnonzero(is_sealed)

    inputs, described = _learn(raw, candidates, values, bool(answers.labels), searched)
    if any(column.detail == roles.COUNTER for column in described.values()):
        notes.append("To keep a row counter as an input, name it in --numeric.")
    target = targets.learn(name, answers.labels, values[searched])
    _check_size(raw, len(values), len(inputs), len(targets.output_names(target)))

    def encode(rows: Array) -> tuple[Floats, Floats]:
        columns = {n: take(c.values, rows) for n, c in candidates.items()}
        return features.encode(inputs, columns, len(rows)), targets.encode(target, values[rows])

    task = Task(
        target.kind,
        *encode(searched),
        input_names=tuple(_input_name(feature) for feature in inputs),
        output_names=targets.output_names(target),
        folds=splitting.deal(groups[searched], strata[searched], rng),
        repeats=targets.repeats(strata[searched]) if answers.labels else None,
        input_columns=tuple(feature.column for feature in inputs),
    )
    sealed = None
    if len(tested):
        x, y = encode(tested)
        sealed = Sealed(x, y, linear_model(task, x), trivial_guess(task, len(x)))
    counts = np.bincount(strata).tolist() if answers.labels else []
    dropped = {n: ColumnRole(n, "left out", "as asked") for n in raw.names if n != name}
    summary = Summary(
        rows=len(values),
        sealed_rows=len(tested),
        dropped_rows=len(answered) - len(values),
        target=name,
        kind=target.kind,
        classes=dict(zip(answers.labels, counts, strict=True)),
        metric=metric(task),
        columns=tuple((dropped | described).values()),
        notes=tuple(notes),
    )
    preprocessing = Preprocessing(inputs, target, () if raw.has_header else tuple(raw.names))
    return Table(task, sealed, preprocessing, summary, _digest(candidates, answers.labels, values))


def _parse(
    raw: RawTable, settings: TableSettings
) -> tuple[str, targets.Answers, dict[str, Candidate]]:
    """The target's name and values, and the other columns in the order of their names.

    That order makes the search the same however the table's columns are arranged.
    """
    if settings.target is None:
        raise InputError(f"Name the column to predict with --target. {suggest('', raw.names)}")
    target = raw.find(settings.target)
    dropped = raw.find_all(settings.drop)
    categorical, numeric = raw.find_all(settings.categorical), raw.find_all(settings.numeric)
    if target in dropped:
        raise InputError(f"{raw.names[target]!r} is the target. Take it out of --drop.")
    kept = [raw.find(name, dropped) for n, name in enumerate(raw.names) if n not in dropped]
    cells = raw.load(kept, categorical | {target}, limits.ROWS)

    otherwise = "" if settings.kind else ", or use --kind classification"
    answers = targets.understand(
        Column(raw, raw.names[target], cells.pop(target), otherwise),
        settings.kind or ("classification" if target in categorical else None),
    )
    candidates = {}
    for n in sorted(cells, key=lambda n: _natural_order(raw.names[n])):
        otherwise = ", or name the column in --categorical or --drop"
        column = Column(raw, raw.names[n], cells.pop(n), otherwise)
        kind = "category" if n in categorical else "number" if n in numeric else column.guess_type()
        candidates[column.name] = Candidate(
            kind, column.parse(kind), n in categorical or n in numeric
        )
    return raw.names[target], answers, candidates


def _natural_order(name: str) -> str:
    return re.sub(r"\d+", lambda digits: digits[0].zfill(10), name_key(name))


def _left_out(candidates: Mapping[str, Candidate], answers: Doubles, rows: Array) -> dict[str, str]:
    """The columns to leave out and why, judging by these rows alone."""
    reasons = {}
    for name, (kind, values, forced) in candidates.items():
        if forced or kind == "date":
            reason = roles.why_useless(take(values, rows))
        else:
            reason = roles.why_left_out(name, take(values, rows), answers[rows], len(answers))
        if reason:
            reasons[name] = reason
    if len(reasons) == len(candidates):
        # A counter with nothing beside it is the x of a curve.
        return {name: reason for name, reason in reasons.items() if reason != roles.COUNTER}
    return reasons


def _learn(
    raw: RawTable,
    candidates: Mapping[str, Candidate],
    answers: Doubles,
    are_classes: bool,
    rows: Array,
) -> tuple[tuple[Feature, ...], dict[str, ColumnRole]]:
    reasons = _left_out(candidates, answers, rows)
    described = {name: ColumnRole(name, "left out", reason) for name, reason in reasons.items()}
    inputs: list[Feature] = []
    answers = answers[rows]
    for name, (kind, values, _) in candidates.items():
        if name not in reasons:
            learnt, remark = features.learn(name, kind, take(values, rows), answers, are_classes)
            inputs += learnt
            described[name] = ColumnRole(name, kind, remark)
    if not inputs:
        why = "".join(f" {name!r} is left out ({why})." for name, why in [*reasons.items()][:5])
        raise InputError(
            f"{raw.origin} has no column to learn from.{why} "
            "Add columns or rows, or keep a column with --numeric or --categorical."
        )
    return tuple(inputs), described


def _check_size(raw: RawTable, rows: int, inputs: int, outputs: int) -> None:
    if rows * (inputs + outputs) > limits.CELLS:
        raise InputError(
            f"{raw.origin} makes {rows:,} rows of {inputs:,} inputs and {outputs:,} outputs, and "
            f"the limit is {limits.CELLS:,} cells. Use a part of its rows, or --drop columns "
            "that have many categories."
        )


def _input_name(feature: Feature) -> str:
    if feature.kind == "category":
        return f"{feature.column}={feature.level}"
    return f"{feature.column} is missing" if feature.kind == "missing" else feature.column


def _digest(candidates: Mapping[str, Candidate], labels: tuple[str, ...], answers: Doubles) -> str:
    digest = blake2b(repr([category_key(label) for label in labels]).encode(), digest_size=16)
    digest.update(answers.tobytes())
    for name, (_, values, _) in candidates.items():
        if roles.why_useless(values) != "empty":
            keys = values.keys if isinstance(values, Categories) else []
            digest.update(repr((name_key(name), keys)).encode())
            digest.update(as_array(values).tobytes())
    return digest.hexdigest()

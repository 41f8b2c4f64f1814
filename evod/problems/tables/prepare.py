"""From a user's table to a task, with sealed rows that nothing is learnt from."""

from collections.abc import Mapping
from dataclasses import replace
from hashlib import blake2b

import numpy as np

from evod.core.arrays import Array, Doubles, Floats, Integers
from evod.core.errors import InputError
from evod.core.trial import derive_seed
from evod.networks.preprocessing import Feature, Preprocessing
from evod.networks.task import Task
from evod.problems.tables import (
    calibration,
    features,
    limits,
    new_rows,
    novelty,
    roles,
    summary_text,
    suspects,
    targets,
    training_rows,
)
from evod.problems.tables.baselines import linear_model, trivial_guess
from evod.problems.tables.reading.columns import Categories, Values, as_array, take
from evod.problems.tables.reading.frames import array_names
from evod.problems.tables.reading.overrides import Overrides
from evod.problems.tables.reading.sources import Source
from evod.problems.tables.scores import metric
from evod.problems.tables.settings import TableSettings
from evod.problems.tables.splits import partition, ties
from evod.problems.tables.splits.evidence import Evidence, numbered
from evod.problems.tables.table import ColumnRole, Sealed, Summary, Table
from evod.problems.tables.training_rows import TrainingRows


def prepare(
    source: Source, settings: TableSettings, seed: int, test: Source | None = None
) -> Table:
    """The rows of `test`, if it is given, take the place of sealed ones."""
    if (settings.group is not None) + (settings.order is not None) + (settings.split != "auto") > 1:
        raise InputError("--group, --order and --split random exclude each other. Give one.")
    table = training_rows.read(source, settings)
    answers, values = table.answers, table.answers.values
    tied, parts, split_notes = _split(table, settings, 0.0 if test else settings.holdout, seed)
    searched, tested = np.flatnonzero(~parts.is_sealed), np.flatnonzero(parts.is_sealed)

    inputs, described = _learn(table, tied, searched)
    preprocessing = _preprocessing(table, tied, inputs, searched)
    target = preprocessing.target
    _check_size(table.origin, len(values), len(inputs), len(targets.output_names(target)))

    def columns(rows: Array) -> dict[str, Values]:
        used = dict.fromkeys(feature.column for feature in inputs)
        return {name: take(table.candidates[name].values, rows) for name in used}

    def groups(rows: Array) -> Integers | None:
        return None if parts.groups is None else numbered(parts.groups[rows]).astype(np.int32)

    task = Task(
        target.kind,
        features.encode(inputs, columns(searched), len(searched)),
        targets.encode(target, values[searched]),
        input_names=tuple(map(features.input_name, inputs)),
        output_names=targets.output_names(target),
        folds=parts.folds,
        repeats=targets.repeats(values[searched].astype(np.intp)) if answers.labels else None,
        groups=groups(searched),
        input_columns=tuple(feature.column for feature in inputs),
    )
    description = replace(preprocessing.description, metric=metric(task))
    preprocessing = replace(preprocessing, description=description)
    notes = [*table.notes, *split_notes, *_doubts(table, columns(searched), searched, described)]

    def seal(x: Floats, y: Doubles, groups: Integers | None) -> Sealed:
        linear, trivial = linear_model(task, x), trivial_guess(task, len(x))
        return Sealed(x, targets.encode(target, y), linear, trivial, groups)

    sealed, digest = None, table.digest
    if test:
        given = replace(Overrides.of(dict(settings)), sheet=None, missing=())
        rows, truth, test_groups = new_rows.read_answered(test, preprocessing, given)
        _check_size("The test table", rows.count, len(inputs), len(task.output_names))
        sealed = seal(features.encode(inputs, rows.columns, rows.count), truth, test_groups)
        found = [*rows.notes, *novelty.find(preprocessing, rows.columns, rows.count).notes]
        found += suspects.copies(task.inputs, sealed.inputs)
        notes += [f"Test rows: {note}" for note in found]
        content = digest.encode() + sealed.inputs.tobytes() + sealed.targets.tobytes()
        digest = blake2b(content, digest_size=16).hexdigest()
    elif len(tested):
        x = features.encode(inputs, columns(tested), len(tested))
        sealed = seal(x, values[tested], groups(tested))

    name, sealed_rows = target.column, len(sealed.inputs) if sealed else 0
    counts = np.bincount(values.astype(np.intp)).tolist() if answers.labels else []
    dropped = {n: ColumnRole(n, "left out", "as asked") for n in table.names if n != name}
    summary = Summary(
        rows=len(searched) + sealed_rows,
        sealed_rows=sealed_rows,
        dropped_rows=table.unanswered,
        target=name,
        kind=target.kind,
        classes=dict(zip(answers.labels, counts, strict=True)),
        metric=metric(task),
        columns=tuple((dropped | described).values()),
        notes=tuple(notes),
        reading=summary_text.reading(description),
        split=summary_text.split(tied.split, parts, settings, bool(test)),
    )
    return Table(task, sealed, preprocessing, summary, digest, calibration.sample(task))


def _split(
    table: TrainingRows, settings: TableSettings, share: float, seed: int
) -> tuple[ties.Ties, partition.Partition, list[str]]:
    values, are_classes = table.answers.values, bool(table.answers.labels)
    rows, columns = np.arange(len(values)), table.dropped | table.candidates
    # Copies of a row differ in their ids, so those are set aside before rows are compared.
    ignored = roles.left_out(table.candidates, values, rows)
    inputs = {n: c.values for n, c in table.candidates.items() if n not in ignored}
    copies, notes = partition.first_copies(map(as_array, inputs.values()), len(rows)), []
    if partition.too_few(copies, [v for v in inputs.values() if not isinstance(v, Categories)]):
        copies = rows
        notes.append("The inputs have few combinations, so identical rows are split like others.")

    tied = ties.Ties()
    if table.group:
        tied = ties.by_group(table.group, columns)
    elif table.order:
        tied = ties.by_order(table.order, columns)
    elif settings.split == "auto":
        evidence = Evidence.of(inputs, values, are_classes, np.unique(copies))
        tied = ties.find(columns, evidence, len(rows))

    strata = values.astype(np.intp) if are_classes else partition.bands(values)
    rng = np.random.default_rng(derive_seed(seed, "split"))
    if tied.units is None:
        return tied, partition.at_random(copies, strata, share, rng), notes
    if tied.split.by == "group":
        return tied, partition.by_group(tied.units, strata, are_classes, share, rng), []
    return tied, partition.in_order(tied.units, strata if are_classes else None, share), []


def _learn(
    table: TrainingRows, tied: ties.Ties, rows: Array
) -> tuple[tuple[Feature, ...], dict[str, ColumnRole]]:
    reasons = roles.left_out(table.candidates, table.answers.values, rows)
    # With nothing else to go by, the time is the only input there is.
    if tied.split.by == "group" or table.candidates.keys() - reasons.keys() - tied.no_inputs.keys():
        reasons |= {
            name: why
            for name, why in tied.no_inputs.items()
            if name in table.candidates and (name == tied.split.column or name not in reasons)
            if not (why == ties.TELLS_TIME and table.candidates[name].forced)
        }
    inputs, described = list[Feature](), {}
    answers, are_classes = table.answers.values[rows], bool(table.answers.labels)
    for name, (how, values, _) in table.candidates.items():
        learnt, remark = list[Feature](), ""
        if name not in reasons:
            learnt, remark = features.learn(how, take(values, rows), answers, are_classes)
        if how.type == "date" and tied.no_inputs.get(name) == ties.TELLS_TIME:
            cycles = features.learn_cycles(name, as_array(values)[rows])
            named = " and ".join(features.CYCLES[cycle.period] for cycle in cycles)
            remark = f"{'also' if learnt else 'only'} as {named}" if cycles else remark
            learnt = cycles + learnt
        inputs += learnt
        described[name] = (
            ColumnRole(name, how.type, remark)
            if learnt
            else ColumnRole(name, "left out", reasons[name])
        )
    if not inputs:
        why = "".join(f" {name!r} is left out ({why})." for name, why in [*reasons.items()][:5])
        raise InputError(
            f"{table.origin} has no column to learn from.{why} "
            "Add columns or rows, or keep a column with --numeric or --categorical."
        )
    return tuple(inputs), described


def _preprocessing(
    table: TrainingRows, tied: ties.Ties, inputs: tuple[Feature, ...], rows: Array
) -> Preprocessing:
    levels: dict[str, tuple[str, ...]] = {tied.split.column: ()} if tied.split.column else {}
    for feature in inputs:
        level = (feature.level,) if feature.kind == "category" else ()
        levels[feature.column] = levels.get(feature.column, ()) + level
    candidates = table.dropped | table.candidates
    columns = [replace(candidates[name].how, levels=known) for name, known in levels.items()]
    description = replace(
        table.description, columns=(*columns, table.answers.how), split=tied.split
    )
    target = targets.learn(table.answers, table.answers.values[rows])
    return Preprocessing(inputs, target, _unnamed_columns(table), description)


def _unnamed_columns(table: TrainingRows) -> tuple[str, ...]:
    """Those of a file with no header or of an array, which new rows will give by place."""
    if table.description.header is not None:
        return () if table.description.header else tuple(table.names)
    numbered = array_names(len(table.names))
    own = [name for name, usual in zip(table.names, numbered, strict=True) if name == usual]
    added = {table.answers.how.name, table.group, table.order}
    is_array = own and added >= {*table.names[len(own) :]}
    return tuple(dict.fromkeys([*own, table.answers.how.name])) if is_array else ()


def _doubts(
    table: TrainingRows, inputs: dict[str, Values], rows: Array, described: Mapping[str, ColumnRole]
) -> list[str]:
    answers, are_classes = table.answers, bool(table.answers.labels)
    numbers = {} if are_classes else {answers.how.name: answers.values}
    numbers |= {n: as_array(v) for n, v in inputs.items() if described[n].role == "number"}
    notes = [*suspects.missing_codes(numbers)]
    if len(inputs) > 1:
        notes += [*suspects.giveaways(inputs, answers.values[rows], are_classes)][:3]
    if any(column.detail == roles.COUNTER for column in described.values()):
        notes.append("To keep a row counter as an input, name it in --numeric.")
    return notes


def _check_size(origin: str, rows: int, inputs: int, outputs: int) -> None:
    if rows * (inputs + outputs) > limits.CELLS:
        raise InputError(
            f"{origin} makes {rows:,} rows of {inputs:,} inputs and {outputs:,} outputs, and "
            f"the limit is {limits.CELLS:,} cells. Use a part of its rows, or --drop columns "
            "that have many categories."
        )

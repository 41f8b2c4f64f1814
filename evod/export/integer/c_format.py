"""An integer model as one C file."""

import re
from collections.abc import Sequence
from datetime import datetime, timedelta
from typing import NamedTuple

from evod.core.arrays import Array
from evod.core.names import distinct
from evod.export.integer.arithmetic import (
    INPUT_LIMIT,
    SCORE_BITS,
    TANH,
    TANH_NET_BITS,
    IntegerModel,
)
from evod.export.integer.quantize import answer_reading
from evod.export.integer.readings import HOUR, MINUTE, Reading
from evod.export.rows import by_column
from evod.export.source_text import comment, fill_c, identifier, stem
from evod.networks.chip_size import WORD
from evod.networks.model import Model

_FORMS = {"tanh": 96, "elu": 64, "relu": 32, "linear": 0}
_CYCLES = {1: "DAY", 7: "WEEK", 365: "YEAR"}


class Named(NamedTuple):
    """A reading as the file declares it."""

    column: str
    constant: str
    note: str
    codes: list[tuple[str, int, str]]
    """The constant, the code and the text of each category."""
    example: str


def named(
    model: Model, file_name: str, readings: Sequence[Reading], typical: Sequence[int]
) -> list[Named]:
    """Columns that C would spell alike are numbered among all of the table's, used or not.

    A program that is built with another of the table's networks then cannot mix them up.
    """
    prefix, every = stem(file_name).upper(), by_column(model.preprocessing.features)
    words = dict(zip(every, distinct(_word(column, "COLUMN") for column in every), strict=True))
    columns = distinct(words[reading.column] + _cycle(reading) for reading in readings)
    constants = iter(
        distinct(
            f"{prefix}_CODE_{column}_{_word(level, 'TEXT')}"
            for column, reading in zip(columns, readings, strict=True)
            for level in reading.codes
        )
    )
    found = []
    for column, reading, usual in zip(columns, readings, typical, strict=True):
        codes = [(next(constants), code, level) for level, code in reading.codes.items()]
        note = f"{comment(reading.column)}, {_note(reading)}"
        example = codes[0][0] if codes else str(usual)
        found.append(Named(reading.column, f"{prefix}_READING_{column}", note, codes, example))
    return found


def _note(reading: Reading) -> str:
    """How a value becomes this reading."""
    if reading.codes:
        return "as one of its codes"
    if reading.period:
        unit = {MINUTE: "minutes", HOUR: "hours"}.get(reading.step, f"steps of {reading.step} days")
        start = datetime(1970, 1, 1) + timedelta(reading.origin)
        return (
            f"in {unit} into a cycle of {reading.period:g} days, "
            f"of which one began on {start:%A %Y-%m-%d at %H:%M}"
        )
    note = "as days since 1970-01-01, " if reading.is_date else ""
    if reading.zero:
        note += f"{'less' if reading.zero > 0 else 'plus'} {abs(reading.zero):.15g}, "
    return f"{note}in steps of {reading.step:g}"


def render(
    model: Model,
    twin: IntegerModel,
    readings: list[Named],
    file_name: str,
    unrolled: bool,
    test_rows: Array,
) -> str:
    """`twin` is that of `model`. With any `test_rows`, the file has a self-test of them."""
    prefix, target = stem(file_name).upper(), model.preprocessing.target
    units = twin.hidden + twin.outputs
    sources = [source for unit in units for source in unit.sources]
    weights = [weight for unit in units for weight in unit.weights]
    source_bits = WORD - twin.weight_bits
    if source_bits:
        weights = [w * 2**source_bits + s for w, s in zip(weights, sources, strict=True)]
    labels = distinct(f"{prefix}_LABEL_{_word(label, 'TEXT')}" for label in target.labels)
    answer = answer_reading(target)
    zero = f", counted from {answer.zero:.15g}" if answer.zero else ""
    answers = twin.answers(test_rows).tolist()
    return fill_c(
        "integer/header.c.jinja",
        file_name,
        model=twin,
        target=target,
        connections=model.network.connections,
        readings=readings,
        labels=list(zip(labels, target.labels, strict=True)),
        answer_note=f"in steps of {answer.step:g}{zero}",
        tests=[
            (row, each if isinstance(each, list) else [each])
            for row, each in zip(test_rows.tolist(), answers, strict=True)
        ],
        unrolled=unrolled,
        size=len(twin.numbers) + len(twin.matches) + len(twin.hidden),
        squashes=any(number.squash for number in twin.numbers),
        curves=[curve for curve in _FORMS if any(unit.curve == curve for unit in twin.hidden)],
        forms=_FORMS,
        units=[f"{{{u.bias},{len(u.sources)},{_FORMS[u.curve] + u.shift}}}" for u in units],
        fan_in=max(len(unit.sources) for unit in units),
        packed=bool(source_bits),
        source_bits=source_bits,
        links=weights,
        sources=sources,
        tanh=TANH.tolist(),
        input_limit=INPUT_LIMIT,
        score_steps=2**SCORE_BITS,
        output_steps=2**TANH_NET_BITS,
    )


def _word(text: str, otherwise: str) -> str:
    return identifier(re.sub("^-", "minus ", text)).upper() or otherwise


def _cycle(reading: Reading) -> str:
    return f"_IN_{_CYCLES.get(round(reading.period), 'CYCLE')}" if reading.period else ""

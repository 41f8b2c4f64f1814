"""What a column holds, and how it is spelt.

The user's word comes first, then the training table's, then the evidence of the cells. Where none
of them settles a cell, that is an error.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from dataclasses import replace

import numpy as np

from evod.core.arrays import Doubles
from evod.networks.description import ColumnDescription, ColumnType
from evod.problems.tables.reading import spelling
from evod.problems.tables.reading.columns import Column, number
from evod.problems.tables.reading.overrides import Overrides
from evod.problems.tables.reading.raw import Text

FEW = 10
"""So many distinct values, or fewer, are taken for a fixed list."""

_SHORT_WORDS = {"no", "ok", "y", "n", "t", "f", "m"}
WORDS = {
    ".": "decimal points",
    ",": "decimal commas",
    "dmy": "the day first",
    "mdy": "the month first",
}


def describe(column: Column, given: Overrides, kind: ColumnType | None = None) -> ColumnDescription:
    """A column of a training table. Its type is inferred unless `kind` says it."""
    how = ColumnDescription(column.name, "number", missing=codes_for(column, given.missing))
    how = replace(how, type=kind or _type(column, how))
    if how.type == "category":
        literal = codes_for(column, given.not_missing)
        if column.table.is_typed:
            literal = tuple(missing_words(column))
        case = given.case or ("keep" if _case_matters(column) else "ignore")
        return replace(how, not_missing=literal, case=case)
    if how.type == "number":
        how = replace(how, unit=column.table.time_units.get(column.name) or _unit(column, how))
        if how.unit and isinstance(column.cells, Text):  # Among 12% and 15%, what would 14 be?
            bare = column.convert(lambda text: _unit_of(text) != how.unit, how) > 0
            column.refuse(bare, f"is not a number in {how.unit} like the others")
    return settle(column, how, given)


def settle(column: Column, how: ColumnDescription, given: Overrides) -> ColumnDescription:
    """`how`, with the decimal mark or the date order by which these cells are to be read."""
    if how.type == "category":
        return how
    if not isinstance(column.cells, Text):
        marks = column.table.decimal_marks
        if not (marks or column.table.is_typed) and (column.cells > np.floor(column.cells)).any():
            marks = "."
        return replace(how, decimal=marks if len(marks) == 1 else how.decimal)
    if how.type == "number":
        return replace(how, decimal=given.decimal or _decimal(column, how))
    return replace(how, date_order=given.date_order or _date_order(column, how))


def codes_for(column: Column, codes: Iterable[str]) -> tuple[str, ...]:
    """Those that are for every column, or are written as COLUMN=CODE with this one's name."""
    found = []
    for code in codes:
        name, _, value = code.rpartition("=")
        named = column.table.find(name) if name else None
        if named is None or column.table.names[named] == column.name:
            found.append(value.strip())
    return tuple(found)


def missing_words(column: Column) -> list[str]:
    """The words in it, such as NA, that usually stand for a missing value."""
    return sorted({v for v in column.text.values if v and v.lower() in spelling.MISSING})


def twins(column: Column) -> list[list[str]]:
    """Spellings that differ in case alone, and are each too common to be a slip."""
    spellings: dict[str, Counter[str]] = defaultdict(Counter)
    counts = column.text.counts()
    for code in np.flatnonzero(counts >= 3):
        value = column.text.values[code]
        spellings[spelling.category_key(value)][spelling.category_key(value, True)] += counts[code]
    common = ([v for v, n in c.items() if 10 * n >= c.total()] for c in spellings.values())
    return [sorted(values) for values in common if len(values) > 1]


def _case_matters(column: Column) -> bool:
    """People write yes, Yes and YES for one word. They do not write mV for MV, or a for A."""

    def is_word(value: str) -> bool:
        is_long = sum(map(str.isalpha, value)) > 2 or value.lower() in _SHORT_WORDS
        usual = value.lower(), value.upper(), value.title(), value.capitalize()
        return is_long and value in usual

    meant = [not all(map(is_word, values)) for values in twins(column)]
    return 2 * sum(meant) > len(meant)


def _type(column: Column, how: ColumnDescription) -> ColumnType:
    """Numbers or dates if most cells, or most distinct values, are such."""
    if not isinstance(column.cells, Text):
        return "number"
    sample = column.sample(how)

    def are_most(fitting: dict[str, int]) -> bool:
        return 2 * sum(fitting.values()) > sum(sample.values()) or 2 * len(fitting) > len(sample)

    numbers = {value: rows for value, rows in sample.items() if spelling.is_number(value)}
    if are_most(numbers):
        words = {value: rows for value, rows in sample.items() if value not in numbers}
        return "category" if _are_codes(numbers, words) else "number"
    if are_most({value: rows for value, rows in sample.items() if spelling.is_date(value)}):
        return "date"
    if len(sample) <= FEW:  # A few times of day, or sizes with a unit, are better as categories.
        return "category"
    return "date" if column.are_times(how) else "number" if _unit(column, how) else "category"


def _are_codes(numbers: dict[str, int], words: dict[str, int]) -> bool:
    """Whether whole numbers only name things, as the words among them do.

    Otherwise the words are slips, and must be refused: a quantity is useless as categories.
    """
    if not all(map(str.isdecimal, numbers)):
        return False
    if not words:  # Codes too long for a double would merge.
        return len({float(code) for code in numbers}) < len({code.lstrip("0") for code in numbers})
    if 20 * sum(words.values()) < sum(numbers.values()) or any(w[0] == "#" for w in words):
        return False
    if len(numbers) <= FEW:  # As in 2, 3, 4, 5more.
        return min(words.values()) >= 3
    coded = [w for w in words if w[0].isalpha() and w[-1].isdigit() and not spelling.unit(w)]
    return len(coded) >= max(5, len(words) / 2)  # As in 349909, PC 17599.


def _unit(column: Column, how: ColumnDescription) -> str:
    """That of most of its values."""
    if not isinstance(column.cells, Text):
        return ""
    sample = column.sample(how)
    units = Counter(map(_unit_of, sample))
    return next((unit for unit, count in units.items() if 2 * count > len(sample)), "")


def _unit_of(text: str) -> str:
    return "%" if text.endswith("%") else spelling.unit(text)


def _decimal(column: Column, how: ColumnDescription) -> str:
    sample = [spelling.without_unit(value, how.unit) for value in column.sample(how)]
    marks = spelling.decimal_marks(sample)[:1] or column.table.decimal_marks
    if not marks and not any("," in value for value in column.text.values):
        marks = how.decimal or "."  # With no sign of decimal commas, a point is taken at its word.

    def read(mark: str) -> Doubles:
        marked = replace(how, decimal=mark)
        return column.convert(lambda text: number(text, marked), how)

    doubt = "could have a decimal mark or a thousands separator", "--decimal"
    return _choose(column, ".,", read, marks if len(marks) == 1 else "", how.decimal, *doubt)


def _date_order(column: Column, how: ColumnDescription) -> str:
    if column.iso_days is not None:
        return how.date_order
    days = {order: column.days(replace(how, date_order=order)) for order in ("dmy", "mdy")}
    unread = {order: np.isinf(values).sum() for order, values in days.items()}
    shown = min(days, key=unread.__getitem__) if len(set(unread.values())) > 1 else ""
    doubt = "could have its day or its month first", "--date-order"
    return _choose(column, days, days.__getitem__, shown, how.date_order, *doubt)


def _choose(
    column: Column,
    ways: Iterable[str],
    read: Callable[[str], Doubles],
    shown: str,
    trained: str,
    doubt: str,
    option: str,
) -> str:
    """Of two `ways` to read the cells, the one that they have `shown`, or that was `trained` on."""
    if not (shown and trained and shown != trained) and (shown or trained):
        return shown or trained
    one, other = map(read, ways)
    ambiguous = np.isfinite(one) & np.isfinite(other) & (one != other)
    if not shown:
        cure = " or ".join(f"{option} {way}" for way in ways)
        column.refuse(ambiguous, doubt, f"Say which with {cure}")
        return ""
    conflict = f"the training table had {WORDS[trained]}, but this one has {WORDS[shown]}"
    column.refuse(ambiguous, f"{doubt}: {conflict}", f"If that is right, say {option} {shown}")
    if (np.isinf(one) != np.isinf(other)).any():
        column.table.notes.append(f"Column {column.name!r}: {conflict}, and is read so.")
    return shown

"""Which columns carry something to learn from, and which only name their rows."""

import re
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from evod.core.arrays import Array, Doubles
from evod.networks.description import ColumnDescription
from evod.problems.tables.reading import spelling
from evod.problems.tables.reading.columns import Categories, Values, take

ID, COUNTER = "id", "row counter"

_ID_NAME = re.compile(
    r"(.* )?(id|uuid|guid|identifier)|id .*|index( level \d+)?|unnamed 0( \d+)?|(.* )?"
    r"(sample|row|case|record|serial|patient|customer|order|account) (number|num|no|nr)"
)
_CODE_NAME = re.compile(r"(.* )?(number|num|no|nr|code|key)")
_NO_NAME = re.compile(r"column \d+")
_TIME_NAME = re.compile(r"(.* )?(year|month|week|day|hour|minute|second|time|age)s?( .*)?")


class Candidate(NamedTuple):
    """A column that may become inputs."""

    how: ColumnDescription
    values: Values
    forced: bool = False
    """Whether the user declared its type."""


def left_out(candidates: Mapping[str, Candidate], answers: Doubles, rows: Array) -> dict[str, str]:
    """The columns to leave out and why, judging by these rows alone."""
    reasons = {}
    for name, (how, values, forced) in candidates.items():
        reason = why_useless(take(values, rows))
        if not (reason or forced or how.type == "date"):
            reason = _why_left_out(name, take(values, rows), answers[rows], len(answers))
        if reason:
            reasons[name] = reason
    if len(reasons) == len(candidates):
        # A counter with nothing beside it is the x of a curve.
        return {name: reason for name, reason in reasons.items() if reason != COUNTER}
    return reasons


def _why_left_out(name: str, values: Values, targets: Doubles, table_rows: int) -> str | None:
    words = spelling.words(name)
    if isinstance(values, Categories):
        return _judge_text(words, values)
    present = ~np.isnan(values)
    if (values[present] != np.floor(values[present])).any():
        return None
    return _judge_whole_numbers(words, values[present], targets[present], table_rows)


def why_useless(values: Values) -> str | None:
    """The reason why not even the user can have a column kept."""
    if isinstance(values, Categories):
        values = np.where(values.codes < 0, np.nan, values.codes)
    if np.isnan(values).all():
        return "empty"
    return "constant" if (values == values[0]).all() else None


def _named_id(words: str, distinct: int, rows: int) -> bool:
    """A few values that recur, such as a shop's id, are worth keeping."""
    return bool(_ID_NAME.fullmatch(words)) and (
        distinct > rows / 2 or distinct > max(20, rows / 10)
    )


def _judge_text(words: str, column: Categories) -> str | None:
    seen, counts = np.unique(column.codes[column.codes >= 0], return_counts=True)
    if _named_id(words, len(seen), counts.sum()):
        return ID
    length = np.mean([len(column.keys[code].split()) for code in seen[:1000]])
    if len(seen) > max(10, counts.sum() / 2) or len(seen) == len(column.codes):
        return ID if length < 2 else "free text"
    return "free text" if length >= 4 and np.mean(counts < 3) >= 0.5 else None


def _judge_whole_numbers(
    words: str, values: Doubles, targets: Doubles, table_rows: int
) -> str | None:
    distinct, rows = len(np.unique(values)), len(values)
    if _named_id(words, distinct, rows):
        return ID
    if rows < 20 or _TIME_NAME.fullmatch(words):
        return None
    # By the birthday problem, measurements so close together would have some value twice.
    span = np.ptp(values) + 1
    if distinct == rows and span <= min(2 * table_rows, rows * rows / 20):
        return COUNTER
    low, median, high = np.quantile(values, [0.25, 0.5, 0.75])
    if distinct < 0.8 * rows or median < 100_000 or np.mean(values % 10 == 0) > 0.5:
        return None
    if _CODE_NAME.fullmatch(words):
        return ID
    # With no name to go by, long numbers must also be bunched and say little about the target.
    if _NO_NAME.fullmatch(words) and high - low < median / 2:
        ranks = np.argsort(np.argsort(values, stable=True))
        if abs(np.cov(ranks, targets)[0, 1]) <= 0.3 * ranks.std() * targets.std():
            return ID
    return None

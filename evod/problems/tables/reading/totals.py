"""A spreadsheet's last row of totals, which as data would outweigh all the others."""

import re
from collections.abc import Iterable

import numpy as np

from evod.core.arrays import Doubles
from evod.core.errors import InputError

ENOUGH = 8
"""Rows above the last. Among fewer, it may look like totals by chance."""
ROUNDING = 0.002
"""How far a total may be from the sum of the rounded values above it, as a share."""

_LABEL = re.compile(r'[",;|\s]*((grand )?totals?|sum):?"?[,;|\t]', re.IGNORECASE)


def check_label(origin: str, last_rows: str) -> None:
    """Refuse a last row that is called Total or the like. A category of that name would recur."""
    above, _, last = last_rows.strip(",;|\t \n").rpartition("\n")
    label = _LABEL.match(last)
    if label and label[1] not in above and above.count("\n") + 1 >= ENOUGH:
        raise _refusal(origin, f"the last row, {last[:60]!r},")


def check_sums(origin: str, columns: Iterable[Doubles]) -> None:
    """Refuse a last row in which at least half of the numbers are sums of those above."""
    verdicts = [_ends_in_its_sum(values) for values in columns if not np.isnan(values[-1])]
    if any(verdicts) and 2 * sum(verdicts) >= len(verdicts):
        raise _refusal(origin, "the last row")


def check_means(origin: str, last_words: Iterable[str], columns: Iterable[Doubles]) -> None:
    """Refuse a last row that is called Average, if it is one. Otherwise that is a grade."""
    if {"average", "mean", "avg"} & {word.lower().rstrip(":.") for word in last_words}:
        verdicts = [_ends_in_its_mean(values) for values in columns if not np.isnan(values[-1])]
        if verdicts and all(verdicts):
            raise _refusal(origin, "the last row")


def _ends_in_its_mean(values: Doubles) -> bool:
    above = values[:-1][~np.isnan(values[:-1])]
    return len(above) >= ENOUGH and bool(abs(above.mean() - values[-1]) <= 0.02 * above.std())


def _ends_in_its_sum(values: Doubles) -> bool:
    above, last = np.nan_to_num(values[:-1]), values[-1]
    if np.count_nonzero(above) < ENOUGH or abs(last) <= 2 * np.abs(above).max():
        return False
    return bool(abs(above.sum() - last) <= ROUNDING * abs(last))


def _refusal(origin: str, row: str) -> InputError:
    return InputError(f"{origin}: {row} holds totals, not data. Delete it.")

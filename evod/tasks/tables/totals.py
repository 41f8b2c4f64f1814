"""A spreadsheet's last row of totals, which as data would outweigh all the others."""

from collections.abc import Iterable

import numpy as np

from evod.values.arrays import Doubles
from evod.values.errors import InputError


def refusal(origin: str, row: str = "") -> InputError:
    return InputError(f"{origin}: the last row{row} holds totals, not data. Delete it.")


def check(origin: str, columns: Iterable[Doubles]) -> None:
    """Refuse a last row in which at least half of the numbers are sums of those above."""
    verdicts = [_ends_in_its_sum(values) for values in columns if not np.isnan(values[-1])]
    if any(verdicts) and 2 * sum(verdicts) >= len(verdicts):
        raise refusal(origin)


def _ends_in_its_sum(values: Doubles) -> bool:
    above, last = np.nan_to_num(values[:-1]), values[-1]
    stands_out = abs(last) > 2 * np.abs(above).max(initial=0) and np.count_nonzero(above) >= 8
    return bool(stands_out and abs(above.sum() - last) <= 0.002 * abs(last))

"""Which columns say when a row was recorded, and the rows' order in time."""

import re
from collections.abc import Mapping

import numpy as np

from evod.core.arrays import Doubles, Integers
from evod.core.errors import InputError
from evod.problems.tables.reading.columns import Categories, Values, as_array
from evod.problems.tables.reading.spelling import natural_key, words
from evod.problems.tables.roles import Candidate
from evod.problems.tables.splits.evidence import is_sorted, numbered

Columns = Mapping[str, Candidate]

_STAMP = re.compile(r"(.* )?(timestamp|time stamp|datetime|date|unix|unixtime|ts)( .*)?")
_PERIOD = re.compile(r"(.* )?(year|quarter|month|week|day)s?( .*)?")
_TIMER = re.compile(
    r"t( m?s)?|(.* )?(time|elapsed|epoch|hour|minute|second|sec|millis|ms|step|tick|frame|cycle)s?"
    r"( .*)?"
)
_NOT_NOW = re.compile(r"(.* )?(birth\w*|born|dob|expir\w*|due|since|built|founded)( .*)?")
_CALENDAR = "year", "month", "day", "hour", "minute", "second"

FEWEST_TIMES = 8


def is_named_as_time(name: str) -> bool:
    return any(pattern.fullmatch(words(name)) for pattern in (_STAMP, _PERIOD, _TIMER))


def find(columns: Columns) -> dict[str, Integers]:
    """With the rows' places in time by each.

    A sorted clock is the likeliest to be the rows' own and comes first, and then the finest.
    """
    found = {
        name: places
        for name in columns
        if not _NOT_NOW.fullmatch(words(name)) and not is_stopwatch(name, columns[name])
        if (places := _places_if_clock(name, columns)) is not None
    }
    return dict(sorted(found.items(), key=lambda item: (not is_sorted(item[1]), -item[1].max())))


def is_stopwatch(name: str, column: Candidate) -> bool:
    """Whether it is a timer that starts again, with each recording or each day."""
    values = column.values
    if isinstance(values, Categories) or _STAMP.fullmatch(words(name)):
        return False
    is_date = column.how.type == "date"
    is_timer = _is_time_of_day(column) if is_date else bool(_TIMER.fullmatch(words(name)))
    return is_timer and restarts(values)


def restarts(values: Doubles) -> bool:
    """Whether they keep rising, but now and then fall back most of the way."""
    values = values[~np.isnan(values)]
    steps = np.diff(values)
    return bool((steps > 0).sum() > 9 * (steps < 0).sum() > 0 and steps.min() < -np.ptp(values) / 2)


def places(clock: str, columns: Columns) -> Integers:
    """Each row's place in time, by `clock` and then by its finer parts."""
    values = columns[clock].values
    if isinstance(values, Categories) and not _has_one_form(values):
        raise InputError(f"The order of {clock!r} is not plain. Give it as dates or numbers.")
    fine = own = places_of(values)
    for part in finer_parts(clock, columns):
        fine = numbered(fine * len(fine) + places_of(columns[part].values))
    return own if is_sorted(own) and not is_sorted(fine) else fine


def places_of(times: Values) -> Integers:
    """Rows with no time come first, and `week 9` is before `week 10`."""
    if not isinstance(times, Categories):
        return numbered(np.nan_to_num(times, nan=-np.inf))
    return numbered(np.r_[numbered(np.array([*map(natural_key, times.keys)])), -1][times.codes])


def finer_parts(clock: str, columns: Columns) -> list[str]:
    """The columns that divide its steps: a year's month and day, or a date's time of day."""
    is_date = columns[clock].how.type == "date" and not _is_time_of_day(columns[clock])
    unit = "day" if is_date else words(clock)
    if unit not in _CALENDAR:
        return []
    named = {words(n): n for n, c in columns.items() if c.how.type == "number"}
    parts = [named[part] for part in _CALENDAR[_CALENDAR.index(unit) + 1 :] if part in named]
    return parts + [name for name, column in columns.items() if _is_time_of_day(column)]


def _places_if_clock(name: str, columns: Columns) -> Integers | None:
    how, values, _ = columns[name]
    is_named = how.type == "date" or is_named_as_time(name)
    if not (is_named or _is_unix_time(values)):
        return None
    if isinstance(values, Categories) and not _starts_with_years(values):
        # Words, such as Mar-21, have no order but that in which the file takes them in turn.
        turns = np.r_[0, np.cumsum(np.diff(values.codes) != 0)]
        return turns if FEWEST_TIMES <= turns[-1] + 1 == len(np.unique(values.codes)) else None
    found = places(name, columns)
    if found.max() + 1 < FEWEST_TIMES or not np.ptp(places_of(values)):
        return None
    if isinstance(values, Categories) or is_sorted(found) or is_sorted(values):
        return found
    if how.type == "date":
        return None if _is_time_of_day(columns[name]) else found
    is_calendar = words(name) in _CALENDAR[:2] and {*_CALENDAR[:3]} <= {*map(words, columns)}
    is_stamp = is_calendar or _STAMP.fullmatch(words(name))
    return found if is_stamp or (is_named and _ticks(values)) else None


def _ticks(values: Doubles) -> bool:
    """Evenly, unlike a number named `time` that is how long something took."""
    steps = np.diff(np.unique(values[~np.isnan(values)]))
    return bool(len(steps) >= len(values) / 2 and np.mean(steps < 1.5 * steps.min()) > 0.7)


def _is_unix_time(values: Values) -> bool:
    """Seconds since 1970, or thousandths of them and so on, between 2001 and 2065."""
    if isinstance(values, Categories):
        return False
    return any(1e9 < values[0] / u < 3e9 and np.ptp(values) / u < 1e9 for u in (1, 1e3, 1e6, 1e9))


def _is_time_of_day(column: Candidate) -> bool:
    return column.how.type == "date" and not (np.abs(as_array(column.values)) > 1).any()


def _has_one_form(text: Categories) -> bool:
    """Words that differ, such as the months' names, would be put in the order of the alphabet."""
    return len({re.sub(r"\d+", "0", key) for key in text.keys}) == 1


def _starts_with_years(text: Categories) -> bool:
    """As in 2024-03 or 2024Q1."""
    return all(re.match(r"(19|20)\d\d", key) for key in text.keys) and _has_one_form(text)

"""What a device passes for each column: one 16-bit reading, in steps that suit the column."""

import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np

from evod.core.arrays import Array, Doubles, Floats
from evod.export.integer.arithmetic import LARGEST, MISSING
from evod.export.rows import by_column, is_scaled, standardised, unstandardised
from evod.networks.model import Model
from evod.networks.preprocessing import CLIP, Feature

FINE = 0.0015
"""Steps are fine enough if they move a column's values by this many deviations, on average."""

MINUTE, HOUR = 1 / 1440, 1 / 24


@dataclass(frozen=True)
class Reading:
    """A number is passed as `round((value - zero) / step)`, and a category as its code."""

    column: str
    step: float = 1.0
    zero: float = 0.0
    codes: dict[str, int] = field(default_factory=dict)
    is_date: bool = False
    period: float = 0.0
    origin: float = 0.0
    """With a period, the value is a date's place in a cycle of that many days from this day."""

    def of(self, values: Doubles) -> Array:
        steps = np.clip(np.round((values - self.zero) / self.step), -LARGEST, LARGEST)
        return np.where(np.isnan(values), MISSING, steps).astype(np.int16)

    def values(self, readings: Array) -> Doubles:
        return np.where(readings == MISSING, np.nan, readings * self.step + self.zero)


class Readings:
    """One for each column that the model uses, then one for each further cycle of a date.

    Sixteen bits cannot hold both the years and the time of day, so each cycle has its own.
    """

    def __init__(self, model: Model, inputs: Floats | None) -> None:
        self._features = features = model.preprocessing.features
        self._places = by_column(features)
        used = model.pruned().preprocessing.features
        cycles = dict.fromkeys((f.column, f.period) for f in used if is_scaled(f))
        first = dict(reversed(cycles))
        keys = dict.fromkeys([*((f.column, first.get(f.column, 0.0)) for f in used), *cycles])
        self.all = tuple(self._plan(*key, inputs) for key in keys)
        numbered = {key: n for n, key in enumerate(keys)}
        self.of_feature = tuple(
            numbered[f.column, f.period if is_scaled(f) else first.get(f.column, 0.0)] for f in used
        )
        """For each feature of the pruned model, the place of its reading."""

    def of(self, inputs: Floats) -> Array:
        """`[row, reading]`, for rows as the model sees them."""
        readings = np.zeros((len(inputs), len(self.all)), np.int16)
        for reading, column in zip(self.all, readings.T, strict=True):
            flags = [n for n in self._places[reading.column] if not is_scaled(self._features[n])]
            place = self._scaled(reading.column, reading.period)
            if reading.codes:
                column[:] = MISSING
            elif place is not None:
                column[:] = _recover(reading, self._features[place], inputs[:, place])
                if not flags and self._features[place].center % 1:
                    column[inputs[:, place] == 0] = MISSING  # A gap, where training had none.
            for n in flags:
                column[inputs[:, n] > 0] = reading.codes.get(self._features[n].level, MISSING)
        return readings

    def _scaled(self, column: str, period: float) -> int | None:
        places = (n for n in self._places[column] if is_scaled(self._features[n]))
        return next((n for n in places if self._features[n].period == period), None)

    def _plan(self, column: str, period: float, inputs: Floats | None) -> Reading:
        own = [self._features[n] for n in self._places[column]]
        if own[0].kind == "category":
            return Reading(column, codes=_codes([feature.level for feature in own]))
        if (place := self._scaled(column, period)) is None:
            return Reading(column)
        feature = self._features[place]
        if period:
            step = (
                MINUTE if period < LARGEST * MINUTE else HOUR * math.ceil(period / HOUR / LARGEST)
            )
            return Reading(column, step, is_date=True, period=period, origin=feature.origin)
        seen = np.linspace(-2, 2, 999, dtype=np.float32) if inputs is None else inputs[:, place]
        seen = seen[seen != 0] if seen.any() else seen  # 0 is what a missing value became.
        as_it_is = Reading(column, is_date=feature.kind == "date")
        if _is_whole(as_it_is, feature, seen):
            return as_it_is
        errors = []
        for reading in _candidates(feature):
            errors.append((float(np.abs(_errors(reading, feature, seen)).mean()), reading))
            if errors[-1][0] <= FINE:
                break
        return min(errors, key=lambda pair: pair[0])[1]


def _codes(levels: Sequence[str]) -> dict[str, int]:
    """Categories that are whole numbers are their own codes. Others count from 0."""
    if all(re.fullmatch(r"-?[0-9]{1,5}", level) for level in levels):
        codes = {level: int(level) for level in levels}
        if len(set(codes.values())) == len(codes) and max(map(abs, codes.values())) <= LARGEST:
            return codes
    return {level: code for code, level in enumerate(levels)}


def _is_whole(as_it_is: Reading, feature: Feature, seen: Floats) -> bool:
    """Whether the column holds whole numbers that fit in a reading."""
    if feature.low is not None and feature.high is not None:
        return feature.whole and max(-feature.low, feature.high) <= LARGEST
    clipped = np.abs(seen) >= CLIP
    # The rows must tell. They cannot if a column has one usual value, and its others are clipped.
    can_tell = not clipped.any() or len(np.unique(seen[~clipped])) > 1
    return can_tell and bool(np.abs(_errors(as_it_is, feature, seen)).max() < 1e-5)


def _candidates(feature: Feature) -> Iterator[Reading]:
    """Steps that are powers of ten, first those that reach all the values that are not clipped.

    A squashed column may reach so far that its usual values would share a step. Finer steps then
    give up the end of its tail.
    """
    low, middle, high = unstandardised(feature, np.array([-CLIP, 0, CLIP])).tolist()
    for finer in range(24 if feature.knee else 1):
        for centred in False, True:
            reach = max(high - middle, middle - low) if centred else max(-low, high)
            power = math.ceil(math.log10(max(reach, 1e-290) / (LARGEST - 500 * centred))) - finer
            zero = round(middle, -power - 3) + 0.0 if centred else 0.0
            yield Reading(feature.column, 10.0**power, zero, is_date=feature.kind == "date")


def _recover(reading: Reading, feature: Feature, inputs: Floats) -> Array:
    """The readings behind these inputs. That of a clipped one lies beyond where clipping begins."""
    outward = np.where(np.abs(inputs) >= CLIP, np.sign(inputs), 0).astype(np.float64)
    return reading.of(unstandardised(feature, inputs) + outward * 0.499 * reading.step)


def _errors(reading: Reading, feature: Feature, inputs: Floats) -> Floats:
    return standardised(feature, reading.values(_recover(reading, feature, inputs))) - inputs

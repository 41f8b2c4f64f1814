"""When an experiment ends. Budgets can change, since they decide nothing about its history."""

import math
import re
from typing import NamedTuple

_SECONDS = {"": 1, "s": 1, "sec": 1, "second": 1, "m": 60, "min": 60, "minute": 60}
_SECONDS |= {"h": 3600, "hr": 3600, "hour": 3600, "d": 86400, "day": 86400}
_PART = re.compile(r"\s*(\d+(?:\.\d+)?|\.\d+)\s*([a-z]*)\s*")


class Progress(NamedTuple):
    trials: int = 0
    seconds: float = 0.0
    work: int = 0
    evaluations: int = 0


class Budget(NamedTuple):
    """Limits on `Progress`. The first one reached ends the run."""

    trials: int | None = None
    seconds: float | None = None
    work: int | None = None
    evaluations: int | None = None

    def __str__(self) -> str:
        forms = "{:,} trials", "{:g} s", "{:.3g} updates of work", "{:,} evaluations"
        return " or ".join(f.format(limit) for f, limit in zip(forms, self, strict=True) if limit)

    def share_used(self, progress: Progress) -> float:
        shares = [used / limit for used, limit in zip(progress, self, strict=True) if limit]
        return max(shares, default=0.0)

    def is_spent(self, progress: Progress) -> bool:
        return self.share_used(progress) >= 1

    def unspent(self, progress: Progress) -> "Budget":
        """Without the limits that have been reached."""
        pairs = zip(progress, self, strict=True)
        return Budget._make(limit if limit and used < limit else None for used, limit in pairs)

    def raised_to(self, asked: "Budget", progress: Progress) -> "Budget":
        """The kinds of limit that were asked for, none of them lowered, if that leaves room."""
        pairs = zip(self, asked, strict=True)
        raised = Budget._make(new and max(old or 0, new) for old, new in pairs)
        return raised if any(raised) and not raised.is_spent(progress) else self


def parse_duration(text: str) -> float:
    """The seconds in `90`, `30s`, `5 minutes` or `1h30m`."""
    text = text.lower()
    units = [
        float(number) * _SECONDS.get(unit.removesuffix("s") if len(unit) > 2 else unit, math.nan)
        for number, unit in _PART.findall(text)
    ]
    is_vague = len(units) > 1 and not all(unit for _, unit in _PART.findall(text))
    if _PART.sub("", text) or is_vague or not 0 < sum(units) < math.inf:
        raise ValueError("should be a duration such as '30s', '5m' or '1h30m'")
    return sum(units)

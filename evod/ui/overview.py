"""The list of all experiments, with a study's variants and a series' seeds folded together."""

from collections import Counter
from collections.abc import Sequence
from statistics import fmean, median
from typing import NamedTuple

from evod.core.wording import score_text
from evod.results.status import StatusRow

_ORDER = "running", "failed", "queued", "paused", "done"


class Group(NamedTuple):
    """An experiment, or a series."""

    name: str
    rows: list[StatusRow]

    @property
    def status(self) -> StatusRow:
        """That of the seed that most needs a look."""
        return min(self.rows, key=lambda row: _ORDER.index(row["status"]))

    @property
    def counts(self) -> Counter[str]:
        return Counter(row["status"] for row in self.rows)

    @property
    def progress(self) -> float:
        return fmean(row["progress"] for row in self.rows)

    @property
    def rate(self) -> float | None:
        return float(f"{sum(row['rate'] or 0.0 for row in self.rows):.3g}") or None

    @property
    def seconds_left(self) -> float | None:
        return max((row["seconds_left"] or 0.0 for row in self.rows), default=0.0) or None

    @property
    def result(self) -> str:
        values = [row["fitness"] for row in self.rows if row["fitness"] is not None]
        metric = self.rows[0]["objective"] if self.rows[0]["score"] is not None else None
        return score_text(median(values) if values else None, metric)


def groups(rows: Sequence[StatusRow]) -> dict[str | None, list[Group]]:
    """By study, after those that are in none."""
    found: dict[str | None, dict[str, Group]] = {None: {}}
    for row in rows:
        name = row["series"] or row["name"]
        found.setdefault(row["study"], {}).setdefault(name, Group(name, [])).rows.append(row)
    return {study: list(inner.values()) for study, inner in found.items() if inner}

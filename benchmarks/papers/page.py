"""Tables and verdicts, and their places in docs/papers.md."""

import math
import re
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from statistics import median

import numpy as np

from evod.results.compare import quartiles
from evod.results.significance import mann_whitney

PAGE = Path(__file__).parents[2] / "docs" / "papers.md"


def fill(blocks: Mapping[str, str]) -> None:
    """Put each block between the page's `<!-- NAME -->` and the next `<!-- end -->`."""
    text = PAGE.read_text(encoding="utf-8")
    for name, block in blocks.items():
        place = re.search(rf"<!-- {name} -->\n(.*?)<!-- end -->", text, re.DOTALL)
        if not place:
            raise LookupError(f"{PAGE} has no place for {name!r}.")
        text = f"{text[: place.start(1)]}\n{block}\n\n{text[place.end(1) :]}"
    PAGE.write_text(text, encoding="utf-8")


def table(head: Sequence[object], rows: Iterable[Sequence[object]]) -> str:
    lines = [head, ["---"] * len(head), *rows]
    return "\n".join(f"| {' | '.join(map(str, line))} |" for line in lines)


def claims(*rows: tuple[str, str, str, bool], source: str = "published") -> str:
    """Each row is a claim, its source's figure, ours, and whether ours bears the claim out."""
    judged = [(*row, "holds" if holds else "**does not hold**") for *row, holds in rows]
    return table(["claim", source, "evod", "verdict"], judged)


def number(value: float) -> str:
    """Three digits, or a whole number. Infinity stands for what no run reached in its budget."""
    return (
        "not reached" if value == math.inf else f"{value:,.0f}" if value >= 100 else f"{value:.3g}"
    )


def spread(values: Sequence[float]) -> str:
    """The median, and the quartiles, as `evod compare` takes them."""
    return "{1} ({0} to {2})".format(*map(number, quartiles(values)))


def count(outcomes: Sequence[bool]) -> str:
    return f"{sum(outcomes)} of {len(outcomes)}"


def mostly(outcomes: Sequence[bool], share: float = 0.5) -> bool:
    return sum(outcomes) >= share * len(outcomes)


def is_lower(ours: Sequence[float], theirs: Sequence[float]) -> bool:
    """By the test of `evod compare`, at 5%."""
    leads = np.less.outer(ours, theirs).sum() > np.greater.outer(ours, theirs).sum()
    return bool(leads) and mann_whitney(ours, theirs) < 0.05


def beats(ours: Sequence[float], theirs: Sequence[float]) -> tuple[str, bool]:
    """The two medians, and whether ours is significantly lower."""
    return f"{number(median(ours))} against {number(median(theirs))}", is_lower(ours, theirs)

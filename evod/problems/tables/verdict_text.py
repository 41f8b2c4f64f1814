"""A table's scores in words, for the terminal and the report alike."""

from collections.abc import Mapping
from typing import Any

from evod.core.wording import score_text

SHOWN_CLASSES = 12
"""With more, only the hardest are shown, and no matrix."""


def verdict_lines(best: Mapping[str, Any]) -> list[str]:
    metric = best["metric"]

    def shown(score: float | None) -> str:
        return score_text(score, metric)

    if best["test_score"] is None:
        lines = [f"Estimated {metric} {shown(best['score'])} (unconfirmed: no rows were sealed)"]
        if best.get("trivial_is_as_good"):
            lines.append(
                f"That is no better than guessing, which scores {shown(best['trivial_score'])}."
            )
        return lines
    lines = [
        f"Test {_score_line(best['test_score'], best, 'sealed rows')}",
        f"A linear model scores {shown(best['linear_score'])}, "
        f"and the trivial guess {shown(best['trivial_score'])}.",
    ]
    if best["trivial_is_as_good"]:
        lines.append(
            "The network is no better than the trivial guess, as far as these rows can tell."
        )
    if best["linear_is_better"]:
        lines.append(
            "The linear model is better. Give the search more time, or any limit more room."
        )
    elif best["linear_is_as_good"] and not best["trivial_is_as_good"]:
        lines.append("The linear model is as good, as far as these rows can tell.")
    return lines + _class_lines(best)


def score_lines(found: Mapping[str, Any]) -> list[str]:
    line = _score_line(found["score"], found, "rows")
    return [line[0].upper() + line[1:], *_class_lines(found)]


def _score_line(score: float, found: Mapping[str, Any], rows: str) -> str:
    metric = found["metric"]
    value, low, high = (score_text(figure, metric) for figure in (score, *found["interval"]))
    count = found["groups"]
    groups = f", which count as {count:,} group{'s' * (count > 1)}" if count else ""
    auc = "" if found["auc"] is None else f"; AUC {found['auc']:.3f}"
    return f"{metric} {value} (95%: {low} to {high}) on {found['rows']:,} {rows}{groups}{auc}"


def _class_lines(found: Mapping[str, Any]) -> list[str]:
    """Each true class with its recall and precision, and the confusion matrix beside them."""
    recall, precision, confusion = found["recall"], found["precision"], found["confusion"]
    labels = answers = list(recall | precision)
    if len(labels) > SHOWN_CLASSES:
        labels = [c for c in sorted(recall, key=recall.get)[:SHOWN_CLASSES] if recall[c] < 1]
        answers = []
    if not labels:
        return []
    title = "true class" if answers else "hardest classes"
    rows = [[title, "recall", "precision", *(f"as {_short(a, 10)}" for a in answers)]]
    for label in labels:
        shares = (f"{s[label]:.0%}" if label in s else "-" for s in (recall, precision))
        counts = (f"{confusion.get(label, {}).get(answer, 0):,}" for answer in answers)
        rows.append([_short(label, 24), *shares, *counts])
    first, *widths = (max(map(len, column)) for column in zip(*rows, strict=True))
    return ["  ".join([row[0].ljust(first), *map(str.rjust, row[1:], widths)]) for row in rows]


def _short(label: str, width: int) -> str:
    return label if len(label) <= width else label[: width - 1] + "\N{HORIZONTAL ELLIPSIS}"

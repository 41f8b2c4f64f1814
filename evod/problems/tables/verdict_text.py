"""A table's verdict in words, for the terminal and the report alike."""

from collections.abc import Mapping
from typing import Any

from evod.core.wording import score_text


def verdict_lines(best: Mapping[str, Any]) -> list[str]:
    metric = best["metric"]

    def shown(score: float | None) -> str:
        return score_text(score, metric)

    if best["test_score"] is None:
        return [
            f"Validation {metric} {shown(best['score'])}. It is optimistic: no rows were sealed."
        ]
    low, high = best["interval"]
    lines = [
        f"Test {metric} {shown(best['test_score'])} (95%: {shown(low)} to {shown(high)}) "
        f"on {best['rows']:,} sealed rows",
        f"A linear model scores {shown(best['linear_score'])}, "
        f"and the trivial guess {shown(best['trivial_score'])}.",
    ]
    if low <= best["trivial_score"]:
        lines.append("The network is not clearly better than the trivial guess.")
    elif best["linear_is_as_good"]:
        lines.append("The linear model is as good, as far as these rows can tell.")
    if metric == "balanced accuracy":
        lines.append("Recall: " + ", ".join(f"{c} {r:.0%}" for c, r in best["recall"].items()))
    return lines

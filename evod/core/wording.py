"""Figures and verdicts in words, for the terminal and the report alike. Quick to import."""

from collections.abc import Mapping
from typing import Any


def figure(value: float | None) -> str:
    """To four digits."""
    if value is None:
        return "-"
    return f"{value:,.0f}" if 1000 <= abs(value) <= 1e9 else f"{value:.4g}"


def score_text(score: float | None, metric: str | None) -> str:
    if score is None or metric is None:
        return figure(score)
    return f"{score:z.3f}" if metric == "R²" else f"{score:.1%}"


def duration(seconds: float | None) -> str:
    if seconds is None:
        return "-"
    for size, unit in (86400, "d"), (3600, "h"), (60, "m"):
        if seconds >= 1.5 * size:
            return f"{seconds / size:.1f}{unit}"
    return f"{seconds:.0f}s"


def measured(measure: Mapping[str, Any], kind: str = "trainings") -> str:
    """A mean TSSE, with its standard error and what it rests on."""
    error, count, diverged = measure["standard_error"], measure["evaluations"], measure["diverged"]
    if not count:
        return "no TSSE of its own, for its trial counts for the network that it grew into"
    if diverged == count:
        return f"no TSSE, for {diverged:,} of {count:,} {kind} diverged"
    spread = f" ± {error:.2g}" if error is not None else ""
    lost = f", of which {diverged:,} diverged" if diverged else ""
    return f"TSSE {figure(measure['tsse'])}{spread} over {count:,} {kind}{lost}"


def verdict_lines(best: Mapping[str, Any]) -> list[str]:
    """How good a winner is, and how far that can be trusted."""
    if best["score" if best["metric"] else "tsse"] is None:
        return ["Its trainings diverged. Try a lower training.rate."]
    if best["metric"]:
        from evod.problems.tables import verdict_text

        return verdict_text.verdict_lines(best)
    lines = [f"{measured(best)} (unconfirmed: they also chose it)"]
    if best["confirmed"]:
        lines = [measured(best, "fresh trainings")]
    if best["growth"]:
        lines.append("Each training grows it from its size at birth, and the TSSE is taken after.")
    return lines

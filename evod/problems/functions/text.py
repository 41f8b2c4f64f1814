"""Genotypes of plain values, and the differences between them, in words."""

import json
import textwrap
from typing import Any

LISTED = 4
"""More changed genes than this are counted instead."""

MOST_LINES = 40


def _text(value: Any) -> str:
    if isinstance(value, dict):
        return " ".join(f"{key}={_text(item)}" for key, item in value.items())
    if isinstance(value, list):
        return f"[{', '.join(map(_text, value))}]"
    return (
        value
        if isinstance(value, str)
        else f"{value:.4g}"
        if type(value) is float
        else json.dumps(value)
    )


def short(value: Any, width: int = 60) -> str:
    text = _text(value)
    return text if len(text) <= width else f"{text[: width - 1]}\N{HORIZONTAL ELLIPSIS}"


def genome_lines(value: Any) -> list[str]:
    """With every digit, so that it can be copied."""
    if isinstance(value, dict):
        lines = [f"{key} = {json.dumps(item, ensure_ascii=False)}" for key, item in value.items()]
    else:
        lines = textwrap.wrap(json.dumps(value, ensure_ascii=False), 92)
    more = ["... and more, which --json shows"] * (len(lines) > MOST_LINES)
    return lines[:MOST_LINES] + more


def changes(before: Any, after: Any) -> str:
    if before == after:
        return "same genome"
    if isinstance(before, list) and isinstance(after, list):
        before, after = (
            {f"[{n}]": item for n, item in enumerate(side)} for side in (before, after)
        )
    if not (isinstance(before, dict) and isinstance(after, dict)):
        return short(after)
    found = [f"-{key}" for key in before if key not in after]
    found += [f"+{key}" for key in after if key not in before]
    moved = [key for key in after if key in before and before[key] != after[key]]
    if len(found) + len(moved) > LISTED:
        return ", ".join([*found[:LISTED], f"{len(moved):,} genes changed"])
    return ", ".join(
        found + [f"{k} {short(before[k], 16)} to {short(after[k], 16)}" for k in moved]
    )

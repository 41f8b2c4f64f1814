"""The variants of a study: every combination of the values in its `sweep`."""

import json
import math
from collections.abc import Iterator, Mapping
from itertools import product
from typing import Any

from evod.core.errors import InputError
from evod.core.validation import Written, merge, nested

MOST_EXPERIMENTS = 10_000


def variants(
    study: str, sweep: Written, written: Written, seeds: int
) -> Iterator[tuple[str, dict[str, Any], Written]]:
    """The name of each, its values by their dotted keys, and all of its keys."""
    axes = dict(_axes(sweep))
    if (count := seeds * math.prod(map(len, axes.values()))) > MOST_EXPERIMENTS:
        raise InputError(
            f"sweep: it makes {count:,} experiments; the limit is {MOST_EXPERIMENTS:,}."
        )
    endings = [key.rpartition(".")[2] for key in axes]
    labels = endings if len(set(endings)) == len(endings) else list(axes)
    for values in product(*axes.values()):
        variant = dict(zip(axes, values, strict=True))
        name = ",".join(f"{label}={_text(v)}" for label, v in zip(labels, values, strict=True))
        yield f"{study}:{name}", variant, merge(written, nested(variant))


def _axes(sweep: Written, section: str = "") -> Iterator[tuple[str, list[Any]]]:
    """TOML makes a section of a dotted key that is not in quotes."""
    for key, values in sweep.items():
        if isinstance(values, Mapping):
            yield from _axes(values, f"{section}{key}.")
        elif key in ("seeds", "sweep"):
            raise InputError(f"sweep: {key} cannot be swept.")
        elif not (isinstance(values, list) and values):
            raise InputError(f"sweep: {section}{key} should be a list of values, not {values!r}.")
        else:
            yield section + key, values


def _text(value: Any) -> str:
    return (
        value if isinstance(value, str) else json.dumps(value, separators=(",", ":"), default=str)
    )

"""How a table was read and split, in a line each."""

import numpy as np

from evod.networks.description import Description, Split
from evod.problems.tables.reading.inference import WORDS
from evod.problems.tables.settings import TableSettings
from evod.problems.tables.splits.partition import Partition

_SEPARATORS = {",": "commas", ";": "semicolons", "\t": "tabs", " ": "spaces", "spaces": "spaces"}


def reading(description: Description) -> str:
    parts = []
    if separator := description.separator:
        parts.append(f"separated by {_SEPARATORS.get(separator, repr(separator))}")
    if description.charset not in ("", "utf-8"):
        parts.append(f"charset {description.charset}")
    if description.sheet:
        parts.append(f"sheet {description.sheet!r}")
    if (header := description.header) is not None:
        parts.append(f"header in row {header}" if header else "no header, so columns go by number")
    columns = description.columns
    parts += [WORDS[way] for c in columns for way in (c.decimal, c.date_order) if way]
    parts += [f"{column.name} in {column.unit}" for column in columns if column.unit]
    parts += [f"{code} is missing" for column in columns for code in column.missing]
    if description.header is not None:
        parts += [f"{word} is a value" for column in columns for word in column.not_missing]
        parts += [f"case matters in {column.name}" for column in columns if column.case == "keep"]
    return "Read: " + "; ".join(dict.fromkeys(parts)) if parts else ""


def split(split: Split, parts: Partition, settings: TableSettings, has_test: bool) -> str:
    """What was done, and how to say otherwise."""
    if split.by == "random":
        done = "at random" if settings.split == "random" else "at random, as rows seem independent"
        return f"{'Folded' if has_test else 'Split'} {done}. Otherwise: --group COL or --order COL."
    assert parts.groups is not None
    if split.by == "group":
        count, sealed = len(np.unique(parts.groups)), len(np.unique(parts.groups[parts.is_sealed]))
        done = f"by {split.column or 'clusters of like rows'}: {count:,} groups are kept whole"
        done += f", and {sealed:,} sealed" if sealed else ""
    else:
        done = f"in the order of {split.column or 'the file'}: folds are long stretches"
        if parts.is_sealed.any():
            done += f", and the last rows{' of each class' if parts.by_class else ''} are sealed"
    otherwise = "Otherwise: --group COL, --order COL or --split random."
    return f"{'Folded' if has_test else 'Split'} {done}. {otherwise}"

"""Text that is written into a CSV file stays text when a spreadsheet opens it."""

import re

_FORMULA = re.compile(r"(?![+-](\d+\.?\d*|\.\d+)([eE][+-]?\d+)?\Z)[=+@\t\r-].", re.DOTALL)


def as_text(cell: str) -> str:
    """With an apostrophe before what would be taken for a formula. A signed number is not."""
    return f"'{cell}" if _FORMULA.match(cell) else cell

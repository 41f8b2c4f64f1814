"""The colours and wording that figures and DOT share."""

import unicodedata
from collections.abc import Iterable
from itertools import cycle

import numpy as np

from evod.core.arrays import Floats
from evod.core.names import distinct
from evod.networks.network import Network

FEW = 30
"""Up to this many connections, each weight is written out."""

# Blue and vermilion from Okabe and Ito's palette, which colour-blind readers can tell apart.
POSITIVE, NEGATIVE = "#0072b2", "#d55e00"
PALETTE = POSITIVE, NEGATIVE, "#009e73", "#cc79a7", "#e69f00", "#8465c9", "#8fb339", "#9c6b4e"
# style.css finds these by their values, and turns them for the dark theme.
INK, MUTED, DOT, RULE = "#1f2933", "#66727f", "#b8c1cb", "#e4e7eb"
FAINT, PAPER = "#f1f3f5", "#ffffff"


def colour(value: float | None) -> str:
    """The colour of a weight or a gain, by its sign."""
    return MUTED if not value else POSITIVE if value > 0 else NEGATIVE


def inks(names: Iterable[str]) -> dict[str, str]:
    """A colour for each. When the palette runs out, it starts again."""
    return dict(zip(names, cycle(PALETTE), strict=False))


def strengths(network: Network, weights: Floats | None) -> list[float]:
    """How boldly to draw each connection, from 0 to 1. One huge weight does not dim the rest."""
    if weights is None or not network.connections:
        return [0.3] * network.connections
    sizes = np.nan_to_num(np.abs(weights))
    boldest = float(np.quantile(sizes, 0.98, method="higher")) or 1.0
    return [min(size / boldest, 1.0) for size in sizes.tolist()]


def signed(value: float) -> str:
    """A weight or a gain in a few characters."""
    digits = ".2f" if 0.1 <= abs(value) < 10 else ".0f" if 10 <= abs(value) < 1e4 else ".2g"
    return f"{value:+{digits}}".replace("-", "\N{MINUS SIGN}")


def labels(names: Iterable[str], limit: int = 36) -> list[str]:
    """As `plain` gives them, and no two alike, since a scale would take those for one."""
    return distinct(plain(name, limit) for name in names)


def plain(text: str, limit: int = 36) -> str:
    """A user's text on one line of at most `limit` characters, none of them invisible.

    A long text loses its middle, since `column=level` differs from its siblings at the end.
    """
    text = "".join(
        c if c.isprintable() else " " if c.isspace() else "\N{REPLACEMENT CHARACTER}"
        for c in unicodedata.normalize("NFC", text)
    )
    if len(text) <= limit:
        return text
    return f"{text[: limit // 2]}\N{HORIZONTAL ELLIPSIS}{text[-((limit - 1) // 2) :]}"

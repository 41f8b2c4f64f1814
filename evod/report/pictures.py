"""Matplotlib figures as files and as inline SVG, and a sheet to draw diagrams on."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from io import BytesIO
from typing import Any

from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties
from matplotlib.textpath import text_to_path

from evod.report.style import INK

POINTS_PER_INCH = 72

# No dates, so that the same figure gives the same bytes.
_METADATA: dict[str, dict[str, None]] = {
    "png": {},
    "svg": dict.fromkeys(["Creator", "Date", "Format", "Type"]),
    "pdf": {"CreationDate": None},
}


def svg(figure: Figure) -> str:
    """An `<svg>` element for an HTML page, with its text kept as text."""
    document = render(figure, "svg").decode()
    return document[document.index("<svg") :]


def render(figure: Figure, kind: str) -> bytes:
    """A file's content, as `png`, `svg` or `pdf`."""
    content = BytesIO()
    with _any_script(), rc_context({"svg.fonttype": "none", "svg.hashsalt": "evod"}):
        figure.savefig(content, format=kind, dpi=144, metadata=_METADATA[kind])
    return content.getvalue()


@contextmanager
def _any_script() -> Iterator[None]:
    """Names may be in a script that Matplotlib's font lacks. A browser still shows them."""
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        yield


def text_width(text: str, size: float) -> float:
    """In points."""
    with _any_script():
        font = FontProperties(size=size)
        return float(text_to_path.get_text_width_height_descent(text, font, ismath=False)[0])


class Sheet:
    """Axes measured in points from the top left: a figure of that size, or given axes.

    On given axes everything shrinks to fit, by `scale`.
    """

    def __init__(self, width: float, height: float, axes: Axes | None = None) -> None:
        if axes is None:
            size = width / POINTS_PER_INCH, height / POINTS_PER_INCH
            axes = Figure(figsize=size).add_axes((0, 0, 1, 1))
        self.axes = axes
        self.figure = axes.figure.figure
        across, down = (side * POINTS_PER_INCH / self.figure.dpi for side in axes.bbox.size)
        self.scale = min(across / width, down / height, 1)
        x, y = (across / self.scale - width) / 2, (down / self.scale - height) / 2
        axes.set(xlim=(-x, width + x), ylim=(height + y, -y), aspect="equal")
        axes.set_axis_off()

    def write(self, x: float, y: float, text: str, size: float, **style: Any) -> None:
        """Put `text` as it is, even with dollar signs in it."""
        style = {"color": INK, "va": "center_baseline", "zorder": 5, **style}
        self.axes.text(x, y, text, size=size * self.scale, parse_math=False, usetex=False, **style)

"""A figure is a Vega or Vega-Lite specification. A browser draws it, or vl-convert does.

Users' text goes into a specification only as data or as a title, never into an expression. A
datum's `tip` is its tooltip, and its `individual` is where a click on it leads.
"""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from evod.core.trial import derive_seed
from evod.views.style import INK, MUTED, PAPER, RULE

Spec = dict[str, Any]

FONT = "Helvetica, Arial, Liberation Sans, sans-serif"

_XML = '<?xml version="1.0" encoding="utf-8"?>\n'
_WORDS = {"labelColor": MUTED, "labelFont": FONT, "labelFontSize": 11}
_TITLES = {"titleColor": MUTED, "titleFont": FONT, "titleFontSize": 11, "titleFontWeight": 400}
_LINES = {"domain": False, "ticks": False, "gridColor": RULE, "labelPadding": 6, "titlePadding": 8}
_LEGEND = {"orient": "bottom", "direction": "vertical", "labelLimit": 600, "symbolOpacity": 1}
_SAMPLES = {"symbolType": "stroke", "symbolSize": 400}
_THEME = {
    "aria": False,
    "axis": _WORDS | _TITLES | _LINES | {"labelSeparation": 8, "labelLimit": 270},
    "legend": _WORDS | _LEGEND | _SAMPLES,
    "text": {"font": FONT, "fill": INK, "baseline": "middle"},
    "view": {"stroke": None},
}


@dataclass(frozen=True)
class Figure:
    spec: Spec
    key: Mapping[str, tuple[str, str]] = field(default_factory=dict)
    """By label, a colour and a shape: line, dash, band, dot or ring. A page sets it as text."""

    @property
    def is_chart(self) -> bool:
        """A chart takes any width. A diagram has a size of its own."""
        return "marks" not in self.spec

    @property
    def least_width(self) -> int:
        """In pixels. A diagram shrinks no further than this, and scrolls instead."""
        return round(0.8 * float(self.spec.get("width", 0)))

    def for_page(self, width: int | str = "container") -> Spec:
        spec = self._themed(width) | {"background": None, "padding": 4}
        if self.is_chart:
            return spec | {"config": _THEME | {"legend": {"disable": True}}}
        return spec | {"legends": []}

    def svg(self, width: int) -> str:
        """An element for a page with no scripts."""
        return _with_own_ids(self._converter("svg")(self.for_page(width)))

    def file(self, kind: str) -> bytes:
        """As `png`, `svg` or `pdf`."""
        spec = self._themed(640) | {"background": PAPER, "padding": 14}
        content = self._converter(kind)(spec, **({"scale": 2} if kind == "png" else {}))
        return (_XML + _with_own_ids(content)).encode() if kind == "svg" else bytes(content)

    def _themed(self, width: int | str) -> Spec:
        if not self.is_chart:
            schema = "https://vega.github.io/schema/vega/v6.json"
            return self.spec | {"$schema": schema, "config": _THEME, "autosize": "pad"}
        fit = {"type": "fit-x", "contains": "padding"}
        return self.spec | {"config": _THEME, "width": width, "autosize": fit}

    def _converter(self, kind: str) -> Any:
        import vl_convert

        return getattr(vl_convert, f"{'vegalite' if self.is_chart else 'vega'}_to_{kind}")


def _with_own_ids(svg: str) -> str:
    """Vega counts clip paths up through the process, so one figure would differ each time."""
    clips = re.compile(r'(<clipPath id="|clip-path="url\(#)clip(\d+)')
    first = min((int(number) for _, number in clips.findall(svg)), default=0)
    figure = derive_seed(clips.sub("", svg))
    return clips.sub(lambda found: f"{found[1]}clip{figure:x}-{int(found[2]) - first}", svg)


def marks(kind: str, rows: list[Spec], **fixed: Any) -> Spec:
    """For a diagram: a mark for each row, whose keys are the mark's properties."""
    keys = {key for row in rows for key in row} - {"individual"}
    properties = {"tooltip" if key == "tip" else key: {"field": key} for key in sorted(keys)}
    properties |= {key: {"value": value} for key, value in fixed.items()}
    interactive = bool(rows) and "tip" in rows[0]
    return {"type": kind, "rows": rows, "interactive": interactive, "encode": {"enter": properties}}


def diagram(*layers: Spec) -> Spec:
    """Of `marks`, the lowest first. Its size is that of what they cover."""
    data = [{"name": f"rows{n}", "values": layer.pop("rows")} for n, layer in enumerate(layers)]
    drawn = [layer | {"from": {"data": f"rows{n}"}} for n, layer in enumerate(layers)]
    return {"data": data, "marks": drawn}

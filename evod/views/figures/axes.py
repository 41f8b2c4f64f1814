"""The scales and layers that charts are made of. A row's place is its `x` and its `y`."""

import math
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from evod.core.objective import Objective
from evod.views.figures.figure import Spec
from evod.views.history import LONG

Number = float | None

OWN_INK: Spec = {"color": {"field": "ink", "type": "nominal", "scale": None}}
"""A channel that gives each row the colour in its `ink`."""


def chart(x: Spec, y: Spec, *layers: Spec, height: int = 250) -> Spec:
    """Every layer gets those of the two scales that its rows have a value for."""
    drawn = []
    for one in layers:
        if rows := one["data"]["values"]:
            place = {name: {"field": name} | axis for name, axis in (("x", x), ("y", y))}
            used = {name: axis for name, axis in place.items() if name in rows[0]}
            drawn.append(one | {"encoding": used | one["encoding"]})
    return {"height": height, "layer": drawn or [layers[0]]}


def layer(kind: str, rows: Iterable[Spec], encoding: Spec | None = None, **style: Any) -> Spec:
    """Rows that lack a number are left out. `x2` and `y2` are the far ends of a range."""
    kept = [row for row in rows if all(map(_is_known, row.values()))]
    first, channels = kept[0] if kept else {}, dict(encoding or {})
    channels |= {end: {"field": end} for end in ("x2", "y2") if end in first}
    if "tip" in first:
        channels["tooltip"] = {"field": "tip"}
    if "individual" in first:
        style["cursor"] = "pointer"
    mark = {"type": kind, "clip": True, **style}
    return {"data": {"values": kept}, "mark": mark, "encoding": channels}


def _is_known(value: object) -> bool:
    return value is not None and (not isinstance(value, float) or math.isfinite(value))


def _finite(values: Iterable[Number]) -> list[float]:
    return sorted(float(value) for value in values if value is not None and math.isfinite(value))


def _axis(title: str | None, scale: Spec, **axis: Any) -> Spec:
    scale = {"nice": False} | ({} if "type" in scale else {"zero": False}) | scale
    return {"type": "quantitative", "scale": scale, "axis": {"title": title, **axis}}


def _log_axis(title: str | None, low: float, high: float, form: str) -> Spec:
    first, last = math.floor(math.log10(low)), math.ceil(math.log10(high))
    powers = range(first, last + 1, 1 + (last - first) // 9)
    steps = (1, 2, 5) if high / low < 500 else (1,)
    ticks = [float(f"{step}e{power}") for power in powers for step in steps]
    return _axis(title, {"type": "log", "domain": [low, high]}, values=ticks, format=form)


def number_axis(
    title: str | None, values: Iterable[Number], *, log_from: float = 30, **axis: Any
) -> Spec:
    """With a margin. It is logarithmic if the largest is over `log_from` times the least."""
    known = _finite(values) or [0.0, 1.0]
    low, high = known[0], known[-1]
    if high > log_from * low > 0:
        margin = (high / low) ** 0.05
        return _log_axis(title, low / margin, high * margin, ",~g")
    margin = max(0.05 * (high - low), 1e-9 * abs(high)) if high > low else 0.05 * (abs(high) or 1)
    if all(value.is_integer() for value in known) and (len(known) > 2 or high == low > 1):
        axis["tickMinStep"] = 1
    return _axis(title, {"domain": [low - margin, high + margin]}, tickCount=6, **axis)


def fitness_axis(
    objective: Objective, values: Iterable[Number], dots: Iterable[Number] = (), share: float = 0.95
) -> Spec:
    """It spans `values`, and the best `share` of the `dots`."""
    rest = sorted(_finite(dots), key=objective.loss)
    shown = [*_finite(values), *rest[: math.ceil(share * len(rest))]]
    title = f"{objective.name} ({'higher' if objective.maximize else 'lower'} is better)"
    if objective.name == "R²" and max(shown, default=0) > 0:
        shown = [max(value, -0.2) for value in shown]
    log_from = math.inf if objective.maximize else 8
    return number_axis(title, shown, log_from=log_from, **label_format(objective))


def label_format(objective: Objective) -> Spec:
    return {"format": "~%"} if (objective.form or "").endswith("%") else {}


def count_axis(title: str, last: int) -> Spec:
    """From 1 to `last`."""
    return number_axis(title, [0.5, last + 0.5], log_from=math.inf, tickMinStep=1, format="d")


def trials_axis(last: int) -> Spec:
    if last > LONG:
        return _log_axis("trials", 1, last * 1.1, "~s")
    return _axis("trials", {"domain": [0, last * 1.01]}, tickMinStep=1, tickCount=6, format=",d")


def share_axis(title: str | None) -> Spec:
    return _axis(title, {"domain": [0, 1.02]}, values=[0, 0.25, 0.5, 0.75, 1], format="%")


def name_axis(names: Sequence[str], **axis: Any) -> Spec:
    """In the order given."""
    look = {"title": None, "labelAngle": 0, **axis}
    return {"type": "nominal", "scale": {"domain": list(names)}, "axis": look}


def by_name(channel: str, values: Mapping[str, Any]) -> Spec:
    """A channel, such as `color`, that gives each row the value for its `name`."""
    scale = {"domain": list(values), "range": list(values.values())}
    return {channel: {"field": "name", "type": "nominal", "scale": scale, "title": None}}

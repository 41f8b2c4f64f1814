"""A model as one Python file that imports nothing, and so runs on MicroPython too."""

from collections.abc import Sequence

import numpy as np

from evod.export.rows import by_column
from evod.export.self_test import TOLERANCE, Example
from evod.export.source_text import fill
from evod.networks.model import Model
from evod.networks.network import BIAS
from evod.networks.preprocessing import CLIP


def render(model: Model, tests: Sequence[Example]) -> str:
    network, features = model.network, model.preprocessing.features
    target, columns = model.preprocessing.target, by_column(features)
    units = []
    for n, (unit, weights) in enumerate(zip(network.units, model.incoming().values(), strict=True)):
        is_net = n >= network.hidden and target.kind != "patterns"
        short = {source: float(str(np.float32(weight))) for source, weight in weights.items()}
        activation, bias = "linear" if is_net else unit.activation, short.pop(BIAS, 0.0)
        units.append(
            (activation, bias, " ".join(map(str, short)), " ".join(map(str, short.values())))
        )
    return fill(
        "model.py.jinja",
        network=network,
        target=target,
        columns={column: features[places[0]].kind for column, places in columns.items()},
        features=[(list(columns).index(feature.column), feature) for feature in features],
        units=units,
        leans=tuple(map(float, target.leans or [0] * network.outputs)),
        shifts=tuple(map(float, target.shifts or [0] * network.outputs)),
        clip=CLIP,
        tests=[(tuple(test.row.values()), test.label, tuple(test.values)) for test in tests],
        tolerance=TOLERANCE * target.scale,
    )

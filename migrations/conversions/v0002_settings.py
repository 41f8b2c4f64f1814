"""Which of an experiment's settings were chosen, going by the defaults of 0.1.0."""

from typing import Any

Section = dict[str, Any]

_DEFAULTS: dict[str, Section] = {
    "": {"task": None, "seed": 1, "target": None, "kind": None, "holdout": 0.2}
    | {"drop": [], "categorical": [], "numeric": []},
    "search": {"algorithm": "genitor", "population": 50, "window": 16, "bias": 2, "crossover": 1}
    | {"crossover_by": "rows", "mutation": 0.05, "retrials": 0.1, "merge_twins": True}
    | {"connection_cost": 0, "inheritance": "none", "islands": 1, "migrants": 2}
    | {"migration_interval": 250, "confirmations": 8},
    "network": {"encoding": "matrix", "hidden": 0, "constraints": ["absent", "learnable"]}
    | {"modules": 4, "module_size": 8, "input_groups": [], "output_groups": [], "rewrites": 3},
    "training": {"replicates": 16, "epochs": 1, "rate": 0.1, "momentum": 0.9, "shuffle": False}
    | {"derivative_offset": 0, "held_out": 0},
    "growth": {"deficiency": "incoming", "candidates": 1, "epochs": 30, "until": 0.5, "steps": 30},
}

_BY_TASK: dict[str | None, dict[str, Section]] = {
    "xor": {"network": {"hidden": 2}, "training": {"epochs": 1000, "rate": 0.4, "momentum": 0.8}},
    "four-quadrant": {"network": {"hidden": 4}, "training": {"epochs": 200, "rate": 0.05}},
    "copy": {"training": {"epochs": 5, "rate": 1}},
    "what-where": {
        "search": {"population": 20, "window": 8, "mutation": 0.1, "connection_cost": 0.001},
        "network": {"encoding": "modular"},
        "training": {"epochs": 300, "shuffle": True, "derivative_offset": 0.1},
    },
    None: {
        "search": {"population": 32, "window": 8, "retrials": 0},
        "network": {"encoding": "sparse", "hidden": 8},
        "training": {"epochs": 10, "rate": 0.02, "momentum": 0},
    },
}

_GENERATIONAL: dict[str, Section] = {
    "search": {"crossover": 0.6, "crossover_by": "row", "mutation": 0.005},
    "training": {"replicates": 1},
}


def chosen(settings: dict[str, Any]) -> list[str]:
    layers = [_DEFAULTS, _BY_TASK[settings["task"]]]
    if settings["task"] and settings["search"]["algorithm"] == "generational":
        layers.append(_GENERATIONAL)
    defaults = {
        (section, key): value
        for layer in layers
        for section, values in layer.items()
        for key, value in values.items()
    }
    return [
        f"{section}.{key}".lstrip(".")
        for (section, key), default in defaults.items()
        if (settings[section] if section else settings)[key] != default
    ]

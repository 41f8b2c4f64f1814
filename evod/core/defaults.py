"""From what a user wrote to complete, checked settings."""

from collections.abc import Mapping
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError

from evod.core.errors import InputError, suggest
from evod.networks.settings import Settings
from evod.problems.tables.settings import TableSettings

Checked = TypeVar("Checked", bound=BaseModel)
Layer = Mapping[str, Any]

MOST_WAITING = 20_000
"""Trials that are planned at once, during which the daemon serves nobody else."""

TASK_DEFAULTS: dict[str | None, Layer] = {
    "xor": {
        "network": {"hidden": 2},
        "training": {"epochs": 1000, "rate": 0.4, "momentum": 0.8},
    },
    "four-quadrant": {
        "network": {"hidden": 4},
        "training": {"epochs": 200, "rate": 0.05, "momentum": 0.9},
    },
    "copy": {
        "training": {"epochs": 5, "rate": 1.0, "momentum": 0.9},
    },
    "what-where": {
        "search": {"population": 20, "window": 8, "mutation": 0.1, "connection_cost": 0.001},
        "network": {"encoding": "modular"},
        "training": {"epochs": 300, "shuffle": True, "derivative_offset": 0.1},
    },
    None: {  # A table.
        "search": {"population": 32, "window": 8, "retrials": 0.0},
        "network": {"encoding": "sparse", "hidden": 8},
        "training": {"epochs": 10, "rate": 0.02, "momentum": 0.0},
    },
}

# The 1989 paper's GA.
_GENERATIONAL: Layer = {
    "search": {"crossover": 0.6, "crossover_by": "row", "mutation": 0.005},
    "training": {"replicates": 1},
}


def resolve(written: Layer) -> Settings:
    """Fill in the defaults of the task and the algorithm, and refuse what cannot work."""
    asked = check(Settings, written)
    layers = [TASK_DEFAULTS[asked.task]]
    if asked.search.algorithm == "generational" and asked.task is not None:
        layers.append(_GENERATIONAL)
    settings = check(Settings, merge(*layers, written))
    if conflict := _conflict(settings):
        raise InputError(conflict)
    return settings


def merge(*layers: Layer) -> dict[str, Any]:
    """Later layers win, key by key within a section."""
    merged: dict[str, Any] = {}
    for layer in layers:
        for key, value in layer.items():
            both_are_sections = isinstance(value, dict) and isinstance(merged.get(key), dict)
            merged[key] = merged[key] | value if both_are_sections else value
    return merged


def _conflict(settings: Settings) -> str | None:
    search, encoding = settings.search, settings.network.encoding
    table, grows = settings.task is None, search.grows
    table_keys = settings.model_fields_set & TableSettings.model_fields.keys()
    rules = {
        f"{', '.join(sorted(table_keys))}: only for a table (`data`), not for a built-in `task`.": (
            not table and table_keys
        ),
        "Name the column to predict, with `target` or --target.": table and settings.target is None,
        "network.encoding: 'sparse' is for tables. Use 'matrix', 'modular' or 'lsystem'.": (
            not table and encoding == "sparse"
        ),
        "search.algorithm: 'generational' needs crossover, which the 'sparse' encoding lacks.": (
            search.algorithm == "generational" and encoding == "sparse"
        ),
        "search.inheritance: on a table networks grow by mutation, not during training.": (
            table and grows
        ),
        "search.inheritance: a matrix has no modules to grow. Set network.encoding = 'modular'.": (
            grows and encoding == "matrix"
        ),
        "search.inheritance: growth cannot be written back to a recipe. Use 'baldwinian'.": (
            search.inheritance == "lamarckian" and encoding == "lsystem"
        ),
        "search.islands: only GENITOR has islands.": (
            search.islands > 1 and search.algorithm != "genitor"
        ),
        f"search.window times search.islands must not exceed {MOST_WAITING:,}.": (
            search.window * search.islands > MOST_WAITING
        ),
        "network.constraints: only the 'matrix' encoding has them.": (
            encoding != "matrix" and settings.network.constraints != ["absent", "learnable"]
        ),
        "search.migrants: must not exceed search.population.": search.migrants > search.population,
        "training.replicates: a table always has 16, one for each fold.": (
            table and settings.training.replicates != 16
        ),
        "training.held_out: a table is cross-validated. To seal rows, set `holdout`.": (
            table and settings.training.held_out
        ),
    }
    return next((message for message, broken in rules.items() if broken), None)


def check(model: type[Checked], written: Layer) -> Checked:
    """Validate, and name the first thing that is wrong."""
    try:
        return model.model_validate(_plain(written))
    except ValidationError as invalid:
        error = invalid.errors()[0]
    path = []
    section: type[BaseModel] = model
    for key in map(str, error["loc"]):
        path.append(key)
        if key not in section.model_fields:
            raise InputError(f"{'.'.join(path)}: unknown key. {_nearest(key, section, model)}")
        inner = section.model_fields[key].annotation
        if not (isinstance(inner, type) and issubclass(inner, BaseModel)):
            break
        section = inner
    problem = "should be a section" if error["type"] == "model_type" else error["msg"]
    problem = problem.removeprefix("Input ").removeprefix("Value error, ")
    raise InputError(f"{'.'.join(path)}: {problem}, not {error['input']!r}.")


def _plain(value: Any) -> Any:
    """As a config file would hold it. From Python come tuples, and NumPy's numbers and arrays."""
    if isinstance(value, Mapping):
        return {key: _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    return value.tolist() if hasattr(value, "tolist") else value


def _nearest(key: str, section: type[BaseModel], top: type[BaseModel]) -> str:
    if key in top.model_fields:
        return "It belongs outside this section."
    for name, field in top.model_fields.items():
        if key in getattr(field.annotation, "model_fields", ()):
            return f"Did you mean '{name}.{key}'?"
    return suggest(key, section.model_fields)


def differences(stored: Settings, given: Settings) -> list[str]:
    """Each setting that differs, in words."""
    old, new = flatten(stored), flatten(given)
    return [f"{key} was {old[key]!r}, now {new[key]!r}" for key in old if old[key] != new[key]]


def flatten(settings: Settings) -> dict[str, Any]:
    """Every setting by its dotted name."""
    flat: dict[str, Any] = {}
    for key, value in settings.model_dump().items():
        inner = value if isinstance(value, dict) else {"": value}
        flat |= {f"{key}.{name}".rstrip("."): item for name, item in inner.items()}
    return flat

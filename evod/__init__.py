"""Evolve small neural networks, repeatably, and keep every step in SQL.

>>> experiment = evod.run("penguins.csv", target="Species", time="10s")
>>> experiment.export("penguins.c")
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from evod.api.experiment import Experiment as Experiment
    from evod.api.lab import Lab as Lab
    from evod.api.lab import open as open
    from evod.api.predictor import Predictor as Predictor
    from evod.api.predictor import load_model as load_model
    from evod.api.running import run as run
    from evod.api.running import run_config as run_config
    from evod.core.errors import EvodError as EvodError
    from evod.core.errors import InputError as InputError
    from evod.estimators import EvodClassifier as EvodClassifier
    from evod.estimators import EvodRegressor as EvodRegressor
    from evod.problems.patterns.evaluate import evaluate as evaluate

__version__ = "0.1.0"

# Each name is imported when it is first used, so that a command loads only what it needs.
_HOMES = {
    "evaluate": "problems.patterns.evaluate",
    "Experiment": "api.experiment",
    "Lab": "api.lab",
    "open": "api.lab",
    "Predictor": "api.predictor",
    "load_model": "api.predictor",
    "run": "api.running",
    "run_config": "api.running",
    "EvodClassifier": "estimators",
    "EvodRegressor": "estimators",
    "EvodError": "core.errors",
    "InputError": "core.errors",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'evod' has no attribute {name!r}")
    return getattr(import_module(f"evod.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return list(_HOMES)

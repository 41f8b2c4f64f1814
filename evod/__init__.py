"""Evolve small neural networks, repeatably, and keep every step in SQL.

>>> experiment = evod.run("penguins.csv", target="Species", time="10s")
>>> experiment.export("penguins.c")
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from evod.api.ask_and_tell import Search as Search
    from evod.api.experiment import Experiment as Experiment
    from evod.api.lab import Lab as Lab
    from evod.api.lab import open as open
    from evod.api.predictor import Predictor as Predictor
    from evod.api.predictor import load_model as load_model
    from evod.api.running import fork as fork
    from evod.api.running import run as run
    from evod.api.running import run_config as run_config
    from evod.api.running import run_study as run_study
    from evod.core.errors import EvodError as EvodError
    from evod.core.errors import InputError as InputError
    from evod.estimators import EvodClassifier as EvodClassifier
    from evod.estimators import EvodRegressor as EvodRegressor
    from evod.problems.functions.controller import Controller as Controller
    from evod.problems.functions.definition import Problem as Problem
    from evod.problems.functions.genes import Choice as Choice
    from evod.problems.functions.genes import Integer as Integer
    from evod.problems.functions.genes import Real as Real
    from evod.problems.functions.genome import Genome as Genome
    from evod.problems.functions.networks import LSystem as LSystem
    from evod.problems.functions.networks import Matrix as Matrix
    from evod.problems.functions.networks import Modular as Modular
    from evod.problems.functions.space import Space as Space
    from evod.problems.functions.space import Vector as Vector
    from evod.problems.patterns.evaluate import evaluate as evaluate
    from evod.problems.patterns.own import Patterns as Patterns

__version__ = "0.2.0"

# Each name is imported when it is first used, so that a command loads only what it needs.
_HOMES = {
    "evaluate": "problems.patterns.evaluate",
    "Experiment": "api.experiment",
    "Lab": "api.lab",
    "open": "api.lab",
    "Predictor": "api.predictor",
    "load_model": "api.predictor",
    "run": "api.running",
    "run_study": "api.running",
    "fork": "api.running",
    "run_config": "api.running",
    "EvodClassifier": "estimators",
    "EvodRegressor": "estimators",
    "Problem": "problems.functions.definition",
    "Genome": "problems.functions.genome",
    "Space": "problems.functions.space",
    "Choice": "problems.functions.genes",
    "Integer": "problems.functions.genes",
    "Real": "problems.functions.genes",
    "Vector": "problems.functions.space",
    "Controller": "problems.functions.controller",
    "Matrix": "problems.functions.networks",
    "Modular": "problems.functions.networks",
    "LSystem": "problems.functions.networks",
    "Patterns": "problems.patterns.own",
    "Search": "api.ask_and_tell",
    "EvodError": "core.errors",
    "InputError": "core.errors",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'evod' has no attribute {name!r}")
    return getattr(import_module(f"evod.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return list(_HOMES)

"""Export a stored experiment's model, with the rows that it was trained and tested on."""

from pathlib import Path
from typing import Any

from evod.core.problem import BaseProblem
from evod.export import Exported, export
from evod.networks.model import Model


def export_model(problem: BaseProblem, model: Model, path: Path, **options: Any) -> Exported:
    return export(model, path, **options)

"""Export a stored experiment's model, with the rows that it was trained and tested on."""

from pathlib import Path
from typing import Any

from evod.core.problem import BaseProblem
from evod.export import Exported, Rows, export
from evod.networks.model import Model
from evod.problems.patterns.problem import PatternProblem
from evod.problems.tables import storage
from evod.problems.tables.problem import TableProblem


def export_model(problem: BaseProblem, model: Model, path: Path, **options: Any) -> Exported:
    if any(options.get(key) for key in ("integer", "arduino", "self_test")):
        options = _context(problem) | options
    return export(model, path, **options)


def _context(problem: BaseProblem) -> dict[str, Any]:
    if isinstance(problem, PatternProblem):
        return {"rows": Rows(problem.task.inputs)}
    assert isinstance(problem, TableProblem)
    search = storage.read_task(problem.about, problem.parts("search")).inputs
    test, targets = (
        (problem.sealed.inputs, problem.sealed.targets) if problem.sealed else (None, None)
    )
    return {
        "rows": Rows(search, test, targets, problem.about.summary.metric),
        "max_bytes": problem.settings.max_bytes,
    }

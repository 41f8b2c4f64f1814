"""A network or an ancestry as a picture, or as Graphviz DOT."""

from collections.abc import Sequence
from pathlib import Path

from evod.api.ancestry import Ancestor
from evod.api.experiment import Experiment
from evod.report.ancestry import draw_lineage
from evod.report.dot import lineage_dot, network_dot
from evod.report.drawing import draw_network
from evod.report.pictures import save
from evod.values.arrays import Floats
from evod.values.errors import InputError
from evod.values.network import Network


def drawable(
    experiment: Experiment, individual: int | None
) -> tuple[Network, Sequence[str], Sequence[str], Floats | None]:
    """The arguments of a drawing, with weights if the individual has a model."""
    shown, task = experiment.show(individual), experiment.encoding.task
    try:
        model = experiment.model(shown["individual"]).model
    except InputError:
        return (
            experiment.encoding.develop(shown["genotype"]),
            task.input_names,
            task.output_names,
            None,
        )
    return model.network, task.input_names, task.output_names, model.weights


def save_network(experiment: Experiment, individual: int | None, path: Path) -> None:
    parts = drawable(experiment, individual)
    _write(network_dot(*parts), path) if _is_dot(path) else save(draw_network(*parts), path)


def save_lineage(rows: Sequence[Ancestor], path: Path) -> None:
    _write(lineage_dot(rows), path) if _is_dot(path) else save(draw_lineage(rows), path)


def _is_dot(path: Path) -> bool:
    return path.suffix.lower() in (".dot", ".gv")


def _write(text: str, path: Path) -> None:
    try:
        path.write_text(text, "utf-8")
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror}. Choose another path.") from None

"""A network or an ancestry as a picture, or as Graphviz DOT."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from evod.api.ancestry import Ancestor
from evod.api.experiment import Experiment
from evod.report.ancestry import draw_lineage
from evod.report.dot import lineage_dot, network_dot
from evod.report.drawing import draw_network
from evod.report.pictures import save, write
from evod.values.arrays import Floats
from evod.values.errors import InputError
from evod.values.network import Network


def drawable(
    experiment: Experiment, individual: int | None
) -> tuple[Network, Sequence[str], Sequence[str], Floats | None]:
    """The arguments of a drawing, with weights if the individual has sound ones."""
    shown, task = experiment.show(individual), experiment.encoding.task
    if shown["tsse"] is not None:
        with suppress(InputError):
            model = experiment.model(shown["individual"]).model
            return model.network, task.input_names, task.output_names, model.weights
    return experiment.encoding.develop(shown["genotype"]), task.input_names, task.output_names, None


def save_network(experiment: Experiment, individual: int | None, path: Path) -> None:
    parts = drawable(experiment, individual)
    if _is_dot(path):
        write(network_dot(*parts).encode(), path)
    else:
        save(draw_network(*parts), path)


def save_lineage(rows: Sequence[Ancestor], path: Path) -> None:
    if _is_dot(path):
        write(lineage_dot(rows).encode(), path)
    else:
        save(draw_lineage(rows), path)


def _is_dot(path: Path) -> bool:
    suffix = path.suffix.lower()
    if suffix not in (".png", ".svg", ".pdf", ".dot", ".gv"):
        raise InputError(f"Cannot tell the format of {path}. Use .png, .svg, .pdf or .dot.")
    return suffix in (".dot", ".gv")

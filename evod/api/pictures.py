"""A network or an ancestry as a picture, or as Graphviz DOT."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path

from matplotlib.figure import Figure

from evod.api.ancestry import Ancestor
from evod.api.experiment import Experiment
from evod.core.arrays import Floats
from evod.core.errors import InputError
from evod.core.saving import save
from evod.networks.network import Network
from evod.report.ancestry import draw_lineage
from evod.report.dot import lineage_dot, network_dot
from evod.report.drawing import draw_network
from evod.report.pictures import render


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
    _save(path, draw_network, network_dot, *drawable(experiment, individual))


def save_lineage(rows: Sequence[Ancestor], path: Path) -> None:
    _save(path, draw_lineage, lineage_dot, rows)


def _save(path: Path, draw: Callable[..., Figure], dot: Callable[..., str], *shown: object) -> None:
    match path.suffix.lower().removeprefix("."):
        case "dot" | "gv":
            save(dot(*shown).encode(), path)
        case "png" | "svg" | "pdf" as kind:
            save(render(draw(*shown), kind), path)
        case _:
            raise InputError(f"Cannot tell the format of {path}. Use .png, .svg, .pdf or .dot.")

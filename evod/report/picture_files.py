"""A network or an ancestry as a picture, or as Graphviz DOT."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path

from matplotlib.figure import Figure

from evod.core.arrays import Floats
from evod.core.errors import InputError
from evod.core.saving import save
from evod.encodings.base import NetworkEncoding
from evod.networks.network import Network
from evod.report.ancestry import draw_lineage
from evod.report.dot import lineage_dot, network_dot
from evod.report.drawing import draw_network
from evod.report.pictures import render
from evod.results.ancestry import Ancestor
from evod.results.reader import Reader


def network_encoding(experiment: Reader) -> NetworkEncoding:
    if not isinstance(encoding := experiment.problem.encoding, NetworkEncoding):
        raise InputError(f"{experiment.name!r} evolved no network that could be drawn.")
    return encoding


def drawable(
    experiment: Reader, individual: int | None
) -> tuple[Network, Sequence[str], Sequence[str], Floats | None]:
    """The arguments of a drawing, with weights if the individual has sound ones."""
    shown, task = experiment.show(individual), network_encoding(experiment).task
    if shown["tsse"] is not None:
        with suppress(InputError):
            model = experiment.problem.model(experiment.individual(shown["individual"]))
            return model.network, task.input_names, task.output_names, model.weights
    return (
        network_encoding(experiment).develop(shown["genotype"]),
        task.input_names,
        task.output_names,
        None,
    )


def save_network(experiment: Reader, individual: int | None, path: Path) -> None:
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

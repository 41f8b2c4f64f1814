"""A network, an ancestry or variants' curves as a picture, and the first two as Graphviz DOT."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from evod.core.errors import InputError
from evod.core.objective import Objective
from evod.core.saving import save
from evod.report.dot import lineage_dot, network_dot
from evod.results.ancestry import Ancestor
from evod.results.reader import Reader
from evod.views.experiment import ExperimentView
from evod.views.figures.family_tree import family_tree
from evod.views.figures.network import network
from evod.views.individual import IndividualView
from evod.views.study import studies

_PICTURES = "png", "svg", "pdf"


def save_network(experiment: Reader, individual: int | None, path: Path) -> None:
    kind = _kind(path, *_PICTURES, "dot")
    if (wiring := IndividualView(experiment, individual).trained) is None:
        raise InputError(f"{experiment.name!r} evolved no network to draw. Leave out --output.")
    save(network_dot(*wiring).encode() if kind == "dot" else network(wiring).file(kind), path)


def save_lineage(rows: Sequence[Ancestor], path: Path, objective: Objective) -> None:
    if (kind := _kind(path, *_PICTURES, "dot")) == "dot":
        save(lineage_dot(rows, objective).encode(), path)
    else:
        save(family_tree(rows, objective).file(kind), path)


def save_curves(variants: Mapping[str, Sequence[Reader]], path: Path) -> None:
    """Each variant's best member over the trials: the median of its seeds, and their quartiles."""
    kind = _kind(path, *_PICTURES)
    found = studies(
        {
            name: [ExperimentView(one, one.status()) for one in seeds]
            for name, seeds in variants.items()
        }
    )
    if len(found) != 1 or not found[0].has_results:
        raise InputError("Curves need experiments that have results, and all the same objective.")
    save(found[0].curves.file(kind), path)


def _kind(path: Path, *kinds: str) -> str:
    kind = path.suffix.lower().removeprefix(".").replace("gv", "dot")
    if kind not in kinds:
        suffixes = f".{', .'.join(kinds[:-1])} or .{kinds[-1]}"
        raise InputError(f"Cannot tell the format of {path}. Use {suffixes}.")
    return kind

"""A model as one C99 file: a few tables, and a loop that walks the connections that exist."""

import re
import textwrap
import unicodedata
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

import numpy as np
from jinja2 import Environment, PackageLoader, StrictUndefined

from evod.core.names import distinct
from evod.networks.model import Model
from evod.networks.network import BIAS
from evod.networks.preprocessing import CLIP, Feature

_ORDER = {"number": 0, "date": 0, "missing": 1, "category": 2}


class _Column(NamedTuple):
    constant: str
    """The name of its place in `numbers` or `texts`."""
    note: str


def render(model: Model, file_name: str) -> str:
    """The file's text. Everything that it declares starts with the stem of `file_name`."""
    network, features = model.network, model.preprocessing.features
    name = _identifier(Path(file_name).stem).lower()
    if not name[:1].isalpha():
        name = f"model_{name}".rstrip("_")

    # Like features lie together in the file's array of values, so that one loop fills each kind.
    order = sorted(range(network.inputs), key=lambda number: _ORDER[features[number].kind])
    units = range(network.inputs, network.inputs + len(network.units))
    places = {unit: place for place, unit in enumerate([BIAS, *order, *units])}
    scaled, missing, levels = ([f for f in features if _ORDER[f.kind] == n] for n in range(3))

    environment = Environment(
        loader=PackageLoader("evod.export", ""),
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters.update(literal=_literal, comment=_comment, table=_table, holder=_holder)
    return environment.get_template("model.c.jinja").render(
        file_name=file_name,
        name=name,
        NAME=name.upper(),
        network=network,
        target=model.preprocessing.target,
        numbers=_columns(scaled + missing, f"{name.upper()}_NUMBER"),
        texts=_columns(levels, f"{name.upper()}_TEXT"),
        scaled=scaled,
        missing=missing,
        levels=levels,
        clip=CLIP,
        size=len(places),
        weights=[f"{weight!s}f" for weight in model.weights.astype(np.float32)],
        sources=[places[source] for source, _ in network.links()],
        fan_ins=[len(unit.sources) for unit in network.units],
        activations=[unit.activation for unit in network.units],
        unit_activations=[f"{name}_{unit.activation}" for unit in network.units],
    )


def _columns(features: list[Feature], prefix: str) -> dict[str, _Column]:
    notes = {feature.column: _comment(feature.column) for feature in features}
    for feature in features:
        if feature.kind == "date":
            notes[feature.column] += ", in days since 1970-01-01"
    constants = distinct(f"{prefix}_{_identifier(c).upper() or 'COLUMN'}" for c in notes)
    return {c: _Column(constant, notes[c]) for c, constant in zip(notes, constants, strict=True)}


def _identifier(text: str) -> str:
    unaccented = unicodedata.normalize("NFKD", text).encode("ascii", "ignore").decode()
    return "_".join(re.findall("[A-Za-z0-9]+", unaccented))


def _literal(text: str) -> str:
    """A string literal of the UTF-8 bytes of `text`."""
    return '"' + "".join(_escape(character) for character in text) + '"'


def _comment(text: str) -> str:
    """`text` quoted for a comment, where other scripts can stay legible."""
    return '"' + "".join(c if c > "~" and c.isprintable() else _escape(c) for c in text) + '"'


def _escape(character: str) -> str:
    # `?` could start a trigraph, and `*` could open or close a comment.
    if character in '"\\?':
        return "\\" + character
    if " " <= character <= "~" and character != "*":
        return character
    return "".join(f"\\{byte:03o}" for byte in character.encode(errors="replace"))


def _table(items: Iterable[object]) -> str:
    """An initialiser for items without spaces. C has no empty arrays."""
    text = ", ".join(map(str, items)) or "0"
    lines = textwrap.wrap(text, 96, break_long_words=False, break_on_hyphens=False)
    return "{\n" + "".join(f"    {line}\n" for line in lines) + "}"


def _holder(largest: int) -> str:
    """The smallest type that holds the numbers up to `largest`."""
    return f"uint{next(bits for bits in (8, 16, 32) if largest < 2**bits)}_t"

"""A model as a library for the Arduino IDE, with an example sketch."""

from collections.abc import Sequence
from pathlib import Path

from evod.core.errors import InputError
from evod.core.saving import save
from evod.export.source_text import fill_c, stem
from evod.networks.model import Model

_MADE_BY = "author=evod"


def header_name(folder: Path) -> str:
    return f"{stem(folder.resolve().name + '.h')}.h"


def write(
    folder: Path,
    header: str,
    model: Model,
    self_test: bool,
    readings: Sequence[object] | None = None,
    columns: tuple[Sequence[object], Sequence[object]] = ((), ()),
) -> None:
    """An integer model has `readings`, and one in `float` has `columns` of numbers and of texts."""
    name = stem(header_name(folder))
    sketch = fill_c(
        "sketch.ino.jinja",
        f"{name}.h",
        target=model.preprocessing.target,
        readings=readings,
        numbers=columns[0],
        texts=columns[1],
        self_test=self_test,
    )
    properties = [
        *(f"name={name}", "version=1.0.0", _MADE_BY, "maintainer=evod"),
        f"sentence=A neural network of {model.network.connections} connections, evolved by evod.",
        f"paragraph=The first lines of {name}.h show its use.",
        *("category=Data Processing", "url=", "architectures=*", f"includes={name}.h", ""),
    ]
    files = {
        folder / "library.properties": "\n".join(properties),
        folder / "src" / f"{name}.h": header,
        folder / "examples" / "Predict" / "Predict.ino": sketch,
    }
    try:
        existing = folder / "library.properties"
        if existing.exists() and _MADE_BY.encode() not in existing.read_bytes():
            raise InputError(f"{folder} holds another library. Name a new folder.")
        for path in files:
            path.parent.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"Cannot write in {folder}: {error.strerror}. Name another.") from None
    for path, text in files.items():
        save(text.encode(), path)

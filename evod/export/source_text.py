"""Templates of source files, and the users' names and texts made safe to stand in them."""

import re
import textwrap
import unicodedata
from collections.abc import Iterable
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from jinja2 import Environment


def fill(template: str, **values: object) -> str:
    return _environment().get_template(template).render(values)


def fill_c(template: str, file_name: str, **values: object) -> str:
    """With what follows from the name of the C file that it makes or includes."""
    name, is_header = stem(file_name), file_name.lower().endswith(".h")
    names = {"file_name": file_name, "is_header": is_header, "name": name, "NAME": name.upper()}
    return fill(template, **names, **values)


@cache
def _environment() -> "Environment":
    """Imported late, since loading a JSON model comes through this package too."""
    from jinja2 import Environment, PackageLoader, StrictUndefined

    environment = Environment(
        loader=PackageLoader("evod.export", ""),
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters.update(
        literal=_literal, comment=comment, table=_table, holder=_holder, python=ascii
    )
    return environment


def stem(file_name: str) -> str:
    """What the names in a C file start with."""
    name = identifier(Path(file_name).stem).lower()
    return name if name[:1].isalpha() else f"model_{name}".rstrip("_")


def identifier(text: str) -> str:
    unaccented = unicodedata.normalize("NFKD", text).encode("ascii", "ignore").decode()
    return "_".join(re.findall("[A-Za-z0-9]+", unaccented))


def comment(text: str) -> str:
    """`text` quoted for a C comment, where other scripts can stay legible."""
    return '"' + "".join(c if c > "~" and c.isprintable() else _escape(c) for c in text) + '"'


def _literal(text: str) -> str:
    """A C string literal of the UTF-8 bytes of `text`."""
    return '"' + "".join(_escape(character) for character in text) + '"'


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
    """The smallest C type that holds the numbers up to `largest`."""
    return f"uint{next(bits for bits in (8, 16, 32) if largest < 2**bits)}_t"

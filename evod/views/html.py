"""The templates' environment. Each outlet says how it sets a figure, and whether it has links."""

import json
import re
import textwrap
from collections.abc import Callable
from typing import Any

from jinja2 import ChoiceLoader, Environment, PackageLoader, StrictUndefined
from markupsafe import Markup, escape

from evod.core import wording


def environment(package: str, link: Callable[..., str | None]) -> Environment:
    """Of the templates of `package` and the shared ones. `link(view, **query)` is an address."""
    pages = Environment(
        loader=ChoiceLoader([PackageLoader(package), PackageLoader("evod.views")]),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    pages.globals["link"] = link
    pages.filters |= {
        "figure": wording.figure,
        "duration": wording.duration,
        "count": "{:,}".format,
        "percent": "{:.0%}".format,
        "dedent": textwrap.dedent,
        "setting": _setting,
        "commands": _commands,
        "sentence": _sentence,
        "breakable": _breakable,
    }
    return pages


def _setting(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False, default=str)


def _commands(text: str) -> Markup:
    """Messages put commands in backquotes."""
    return Markup(re.sub(r"`([^`]+)`", r"<code>\1</code>", str(escape(text))))


def _breakable(name: str) -> Markup:
    """In a narrow window, a variant's name is broken between its keys."""
    return Markup(",<wbr>").join(name.split(","))


def _sentence(line: str) -> str:
    line = line.strip()
    return line if line.endswith((".", ":", "?")) else f"{line}."

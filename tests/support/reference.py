"""The two pages of the manual that are made from the code."""

import json
from pathlib import Path
from typing import Literal, get_args, get_origin

import click

from evod.cli import main
from evod.core.defaults import TASK_DEFAULTS, flatten, resolve
from evod.core.settings import StoreSettings, TrainerSettings
from evod.networks.settings import Entry

DOCS = Path(__file__).parents[2] / "docs"
MADE = "This page is written by `scripts/reference`."

COMMANDS = f"""# Commands

Results go to standard output, and progress and logs to standard error. The exit code is 0 for done
or stopped on request, 1 for a failure, and 2 for bad usage or input. {MADE}
"""

SETTINGS = f"""# Settings

A config file is TOML, and `evod init` writes one. An experiment's keys can also be given as
`--set KEY=VALUE`, or as arguments of `evod.run`. {MADE}

A stored experiment keeps its settings: to change one, use a new name. Budgets are the exception.
Run again with a higher one, an experiment goes on; between file and database the larger wins.
"""

SIGNS = {"ge": "≥", "gt": ">", "le": "≤", "lt": "<"}


def commands():
    top = click.Context(main, info_name="evod", terminal_width=96, **main.context_settings)
    parts = [COMMANDS]
    for name, command in main.commands.items():
        text = command.get_help(click.Context(command, top, name))
        parts.append(f"## evod {name}\n\n```text\n{text}\n```\n")
    return "\n".join(parts)


def _choices(annotation):
    if get_origin(annotation) is Literal:
        return [f"`{choice}`" for choice in get_args(annotation)]
    return [choice for inner in get_args(annotation) for choice in _choices(inner)]


def _allowed(field):
    limits = [
        f"{sign} {getattr(rule, key):,.7g}"
        for rule in field.metadata
        for key, sign in SIGNS.items()
        if getattr(rule, key, 2**62) < 2**62
    ]
    return ", ".join(_choices(field.annotation) + limits)


def _table(title, model):
    rows = [f"## `[{title}]`\n", "| key | default | allowed | meaning |", "|---|---|---|---|"]
    for key, field in model.model_fields.items():
        if field.description:
            default = "" if field.default is None else f"`{json.dumps(field.default)}`"
            meaning = " ".join(field.description.split())
            rows.append(f"| `{key}` | {default} | {_allowed(field)} | {meaning} |")
    return "\n".join(rows) + "\n"


def _task_defaults():
    columns = {task: flatten(resolve({"task": task})) for task in TASK_DEFAULTS if task}
    columns["xor, generational"] = flatten(
        resolve({"task": "xor", "search": {"algorithm": "generational"}})
    )
    columns["a table"] = flatten(resolve({"target": 1}))
    rows = ["## Defaults that depend on the task\n", f"| key | {' | '.join(columns)} |"]
    rows.append("|---" * (len(columns) + 1) + "|")
    for key in columns["xor"]:
        values = [json.dumps(column[key]) for column in columns.values()]
        if "." in key and len(set(values)) > 1:
            rows.append(f"| `{key}` | {' | '.join(values)} |")
    return "\n".join(rows) + "\n"


def settings():
    sections = {"store": StoreSettings, "trainers": TrainerSettings, "experiments.NAME": Entry}
    for key in "search", "network", "training", "growth":
        sections[f"experiments.NAME.{key}"] = Entry.model_fields[key].annotation
    return "\n".join([SETTINGS, *(_table(*pair) for pair in sections.items()), _task_defaults()])


PAGES = {"commands.md": commands, "settings.md": settings}

if __name__ == "__main__":
    for page, write in PAGES.items():
        (DOCS / page).write_text(write(), "utf-8")

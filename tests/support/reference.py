"""The pages of the manual that are made from the code."""

import ast
import inspect
import json
from itertools import pairwise
from pathlib import Path
from typing import Literal, get_args, get_origin

import click

from evod.api.plan import Entry
from evod.cli import main
from evod.core.settings import SearchSettings, Section, Settings, StoreSettings, TrainerSettings
from evod.networks.settings import NetworkSearchSettings
from evod.problems.functions.settings import FunctionSettings
from evod.problems.patterns.settings import TASK_DEFAULTS, PatternSettings
from evod.problems.tables.search.settings import TableSearchSettings
from evod.store.queries import documented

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
A new experiment is refused if it changes a setting that has no effect on it.
"""

QUERIES = f"""# Queries

These ask about an experiment named `copy`: put in your own name. Run one with `evod sql "..."`, or
pick it in `evod ui`. The tables are described in [the schema](schema.md). Recursive queries use
`UNION`, because with two parents for each child `UNION ALL` grows exponentially.
{MADE}
"""

SOURCES = """## `[experiments.NAME]`: what is evolved

An experiment has one of these. A path is relative to the config file.

| key | meaning |
|---|---|
| `problem` | A function of your own, as `"FILE.py:NAME"` or `"package.module:NAME"`. |
| `data` | A table to learn, with `target`, and perhaps a file of `test` rows. |
| `patterns` | A file of rows to learn exactly, with `outputs`. |
| `task` | One of the papers' tasks. |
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


def _meanings(model):
    """The keys' docstrings. If pydantic read them, every command would start 50 ms later."""
    classes = [c for c in reversed(model.__mro__) if issubclass(c, Section)]
    return {
        key.target.id: text.value.value
        for body in (ast.parse(inspect.getsource(c)).body[0].body for c in classes)
        for key, text in pairwise(body)
        if isinstance(key, ast.AnnAssign) and isinstance(text, ast.Expr)
    }


def _table(title, model, but=Section):
    rows = [f"## {title}\n", "| key | default | allowed | meaning |", "|---|---|---|---|"]
    meanings = _meanings(model)
    for key, field in model.model_fields.items():
        if key in meanings and key not in but.model_fields:
            default = "" if field.default is None else f"`{json.dumps(field.default)}`"
            meaning = " ".join(meanings[key].split())
            rows.append(f"| `{key}` | {default} | {_allowed(field)} | {meaning} |")
    return "\n".join(rows) + "\n"


def _defaults():
    columns = {task: PatternSettings.resolve({"task": task}) for task in TASK_DEFAULTS if task}
    generational = {"task": "xor", "search": {"algorithm": "generational"}}
    columns["xor, generational"] = PatternSettings.resolve(generational)
    columns["own patterns"] = PatternSettings.resolve({})
    columns["a table"] = TableSearchSettings.resolve({"target": 1})
    columns["a function"] = FunctionSettings.resolve({})
    flats = [column.flat() for column in columns.values()]
    rows = ["## Defaults that depend on the problem\n", f"| key | {' | '.join(columns)} |"]
    rows.append("|---" * (len(columns) + 1) + "|")
    for key in flats[0]:
        values = [json.dumps(flat[key]) if key in flat else "" for flat in flats]
        if "." in key and len(set(values) - {""}) > 1:
            rows.append(f"| `{key}` | {' | '.join(values)} |")
    return "\n".join(rows) + "\n"


def settings():
    name = "`[experiments.NAME]`"
    tables = [
        _table("`[store]`", StoreSettings),
        _table("`[trainers]`", TrainerSettings),
        SOURCES,
        _table(f"{name}: when it ends", Entry),
        _table(f"{name}: any problem", Settings),
        _table(f"{name}: a function", FunctionSettings, Settings),
        _table(f"{name}: patterns", PatternSettings, Settings),
        _table(f"{name}: a table", TableSearchSettings, Settings),
        _table("`[experiments.NAME.search]`", SearchSettings),
        _table("`[experiments.NAME.search]`: networks", NetworkSearchSettings, SearchSettings),
    ]
    for key in "network", "training", "growth":
        tables.append(
            _table(f"`[experiments.NAME.{key}]`", PatternSettings.model_fields[key].annotation)
        )
    return "\n".join([SETTINGS, *tables, _defaults()])


def queries():
    parts = [QUERIES]
    for number, (title, sql) in enumerate(documented(), 1):
        parts.append(f"{number}. {title}\n\n```sql\n{sql}\n```\n")
    return "\n".join(parts)


PAGES = {"queries.md": queries, "commands.md": commands, "settings.md": settings}

if __name__ == "__main__":
    for page, write in PAGES.items():
        (DOCS / page).write_text(write(), "utf-8")

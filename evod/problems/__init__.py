"""The kinds of problem: patterns, tables and users' functions. Each is imported when needed."""

from pkgutil import resolve_name

from evod.core.errors import InputError
from evod.core.problem import BaseProblem, Parts
from evod.core.validation import Written

_CLASSES = {
    "patterns": "evod.problems.patterns.problem:PatternProblem",
    "table": "evod.problems.tables.problem:TableProblem",
    "function": "evod.problems.functions.problem:FunctionProblem",
}

KIND_BY_KEY = {"task": "patterns", "patterns": "patterns", "data": "table", "problem": "function"}
"""An experiment has exactly one of these keys."""

_PHRASES = {
    "patterns": "patterns",
    "table": "a table (`data`)",
    "function": "a function (`problem`)",
}


def problem_class(kind: str) -> type[BaseProblem]:
    found: type[BaseProblem] = resolve_name(_CLASSES[kind])
    return found


def class_for(written: Written) -> type[BaseProblem]:
    """The kind that an experiment's keys describe. Refuses the keys of other kinds."""
    kinds = [kind for key, kind in KIND_BY_KEY.items() if written.get(key) is not None]
    if len(kinds) != 1:
        raise InputError("Give either `task`, `patterns`, `problem`, or `data` with `target`.")
    own = problem_class(kinds[0])
    for key in (key for key in written if not _has_key(own, key)):
        if others := [_PHRASES[kind] for kind in _CLASSES if _has_key(problem_class(kind), key)]:
            raise InputError(
                f"{key}: only for {' or '.join(others)}, not for {_PHRASES[own.kind]}."
            )
    return own


def _has_key(kind: type[BaseProblem], key: str) -> bool:
    return key in kind.settings_model.model_fields or key in kind.source_keys


def stored_problem(kind: str, settings: str, parts: Parts) -> BaseProblem:
    """From what the database holds. It runs none of a user's code."""
    found = problem_class(kind)
    return found(found.settings_model.stored(settings), parts)

"""Tell one version of a user's code from another, so that a run never mixes their results.

It covers the source of the function and of whatever that uses from its own module. Comments and
layout do not count, and neither does the rest of the module, such as the call that starts the run.
"""

import ast
import dis
import inspect
import json
import sys
import textwrap
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from hashlib import blake2b
from types import CodeType, FunctionType, MethodType
from typing import Any

import numpy as np

from evod.problems.functions.definition import Problem

_NO_SOURCE = OSError, TypeError, SyntaxError


def fingerprint(problem: Problem) -> str:
    own = problem.given_genome
    outline = [
        problem.direction,
        problem.genome.description(),
        bool(problem.cost),
        problem.inherits,
    ]
    if problem.version is not None:
        return _digest([outline, problem.version])
    code = problem.function, problem.cost, problem.crossover, problem.mutate, problem.select
    return _digest([outline, *map(source_digest, code), source_digest(own)])


def source_digest(code: Any) -> str:
    return _digest(list(_texts(code, set())))


def _digest(value: Any) -> str:
    return blake2b(json.dumps(value, default=repr).encode(), digest_size=16).hexdigest()


def _texts(value: Any, seen: set[int]) -> Iterator[str]:
    """Of objects, only what stays the same while a run goes on: no list, dict or counter."""
    if isinstance(value, int | float | str | bytes):
        yield repr(value)
    elif isinstance(value, np.ndarray) and value.dtype != object:
        yield blake2b(value.tobytes()).hexdigest()
    elif isinstance(value, tuple):
        for item in value:
            yield from _texts(item, seen)
    elif value is not None and id(value) not in seen:
        seen.add(id(value))
        if isinstance(value, partial):
            yield from _texts((value.func, value.args, *sorted(value.keywords.items())), seen)
        elif isinstance(value, MethodType):
            yield from _texts((value.__func__, value.__self__), seen)
        elif hasattr(value, "__wrapped__"):
            yield from _texts(value.__wrapped__, seen)
        elif isinstance(value, FunctionType):
            yield from _function(value, seen)
        elif isinstance(value, type):
            yield from _class(value, seen)
        elif _is_users(type(value)) and (callable(value) or hasattr(value, "random_genotype")):
            yield from _texts(type(value), seen)
            changing = _assigned_later(type(value))
            attributes = getattr(value, "__dict__", {}).items()
            yield from _texts(tuple(pair for pair in attributes if pair[0] not in changing), seen)


def _is_users(kind: type) -> bool:
    return kind.__module__.partition(".")[0] not in ("evod", "builtins")


def _methods(kind: type) -> list[FunctionType]:
    classes = [base for base in kind.__mro__ if base.__module__ == kind.__module__]
    members = (getattr(m, "__func__", m) for base in classes for m in vars(base).values())
    return [member for member in members if isinstance(member, FunctionType)]


def _class(kind: type, seen: set[int]) -> Iterator[str]:
    constants = tuple(pair for pair in vars(kind).items() if not pair[0].startswith("_"))
    yield from _texts((*_methods(kind), constants), seen)


def _assigned_later(kind: type) -> set[str]:
    later = (method for method in _methods(kind) if method.__name__ != "__init__")
    return {name for method in later for name in _names(method.__code__, "STORE_ATTR")}


def _codes(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _codes(constant)


def _names(code: CodeType, operation: str) -> list[str]:
    steps = (step for inner in _codes(code) for step in dis.get_instructions(inner))
    return sorted({step.argval for step in steps if step.opname == operation})


def _function(function: FunctionType, seen: set[int]) -> Iterator[str]:
    code = function.__code__
    yield _source(function)
    cells = dict(zip(code.co_freevars, function.__closure__ or (), strict=True))
    for name in sorted(cells.keys() - set(_names(code, "STORE_DEREF"))):
        with suppress(ValueError):  # It has no value yet.
            yield from _texts(cells[name].cell_contents, seen)
    yield from _texts(function.__defaults__, seen)
    assignments, changing = _assignments(function.__module__), _names(code, "STORE_GLOBAL")
    for name in _names(code, "LOAD_GLOBAL"):
        value = function.__globals__.get(name)
        if isinstance(value, FunctionType | type) or hasattr(value, "__wrapped__"):
            if getattr(value, "__module__", None) == function.__module__:
                yield from _texts(value, seen)
        elif name in assignments:
            yield assignments[name]
        elif isinstance(value, int | float | str | tuple) and name not in changing:
            yield from _texts(value, seen)


def _source(function: FunctionType) -> str:
    """A lambda shares its line with other code, and some prompts keep no source."""
    if function.__name__ != "<lambda>":
        with suppress(*_NO_SOURCE):
            return ast.unparse(ast.parse(textwrap.dedent(inspect.getsource(function))))
    steps = (step for code in _codes(function.__code__) for step in dis.get_instructions(code))
    return repr([(step.opname, _plain(step.argval)) for step in steps])


def _plain(argument: Any) -> Any:
    if isinstance(argument, frozenset):
        return sorted(map(repr, argument))
    return None if isinstance(argument, CodeType) else argument


def _assignments(module: str) -> dict[str, str]:
    """By name, the source of a module's top-level assignments. A notebook has none."""
    found: dict[str, str] = {}
    with suppress(KeyError, *_NO_SOURCE):
        for statement in ast.parse(inspect.getsource(sys.modules[module])).body:
            if isinstance(statement, ast.Assign | ast.AnnAssign | ast.AugAssign):
                for node in ast.walk(statement):
                    if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
                        found[node.id] = found.get(node.id, "") + ast.unparse(statement)
    return found

"""Load the problem that a user names, here and again in each trainer."""

import importlib
import linecache
import socket
import sys
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager, redirect_stdout
from functools import cache, partial
from hashlib import blake2b
from importlib.util import decode_source, find_spec
from pathlib import Path
from types import ModuleType
from typing import NamedTuple

from evod.core.errors import EvodError, InputError, suggest
from evod.problems.functions.definition import Problem
from evod.problems.functions.fingerprint import fingerprint, source_digest

_loading: list[str] = []


class Code(NamedTuple):
    problem: Problem
    fingerprint: str
    source: str
    reload: Callable[[], Problem]
    """Is sent to trainers, and refuses there what is not the same code."""


def code_for(given: object, folder: Path) -> Code:
    """`given` is a `Problem`, `FILE.py:NAME` or `package.module:NAME`."""
    if _loading:
        raise InputError(
            "it starts a run itself when it is loaded. Put that under if __name__ == '__main__':"
        )
    if isinstance(given, Problem):
        return Code(given, fingerprint(given), given.name, _by_value(given))
    place, _, name = given.rpartition(":") if isinstance(given, str) else ("", "", "")
    if not (place and name.isidentifier()):
        raise InputError(f"problem: should read like 'mine.py:problem', not {given!r}.")
    if place.endswith(".py"):
        path = (folder / Path(place).expanduser()).resolve()
        try:
            # Trainers get this text, so the file may change, or be on this machine alone.
            load = partial(_from_text, path.read_bytes(), path, name)
        except OSError as error:
            raise InputError(f"Cannot read {path}: {error.strerror}.") from None
    else:
        load = partial(_from_module, place, folder.resolve(), name)
    digest = fingerprint(problem := load())
    return Code(problem, digest, f"{place}:{name}", partial(_checked, load, fingerprint, digest))


def _by_value(problem: Problem) -> Callable[[], Problem]:
    """A script's function is pickled whole, but a module's is imported again by its name."""
    is_in_script = getattr(problem.function, "__module__", None) == "__main__"
    is_local = "<" in getattr(problem.function, "__qualname__", "<")
    if is_in_script or is_local or problem.version is not None:
        return lambda: problem
    return partial(_checked, lambda: problem, _function_digest, _function_digest(problem))


def _function_digest(problem: Problem) -> str:
    return source_digest(problem.function)


def _checked(load: Callable[[], Problem], digest: Callable[[Problem], str], wanted: str) -> Problem:
    if digest(problem := load()) != wanted:
        raise EvodError(
            f"a trainer on {socket.gethostname()} has another version of the code of "
            f"{problem.name}. Install the same one there, and resume"
        )
    return problem


@contextmanager
def _as_input(place: str, folder: Path) -> Iterator[None]:
    if str(folder) not in sys.path:
        sys.path.append(str(folder))  # For the modules beside it.
    _loading.append(place)
    try:
        with redirect_stdout(sys.stderr):
            yield
    except (Exception, SystemExit) as error:
        frames = traceback.extract_tb(error.__traceback__)
        line = next((f", line {f.lineno}" for f in frames if f.filename == place), "")
        cause = str(error) if isinstance(error, EvodError) else f"{type(error).__name__}: {error}"
        raise InputError(f"Cannot load {place}{line}: {cause}") from None
    finally:
        _loading.pop()


def _from_module(module: str, folder: Path, name: str) -> Problem:
    with _as_input(module, folder):
        loaded = importlib.import_module(module)
    return _named(loaded, module, name)


def _from_text(content: bytes, path: Path, name: str) -> Problem:
    return _named(_executed(content, path), str(path), name)


@cache
def _executed(content: bytes, path: Path) -> ModuleType:
    with _as_input(str(path), path.parent):
        # It takes the file's name, by which the function's own processes may import it.
        name = path.stem
        spec = None if name in sys.modules or not name.isidentifier() else find_spec(name)
        if spec is None or spec.origin != str(path):
            name = f"_problem_{blake2b(content + bytes(path), digest_size=8).hexdigest()}"
        text = decode_source(content)
        linecache.cache[str(path)] = len(text), None, text.splitlines(keepends=True), str(path)
        module = sys.modules[name] = ModuleType(name)
        module.__file__ = str(path)
        exec(compile(text, str(path), "exec", dont_inherit=True), vars(module))
    return module


def _named(module: ModuleType, place: str, name: str) -> Problem:
    if isinstance(found := getattr(module, name, None), Problem):
        return found
    names = [key for key, value in vars(module).items() if isinstance(value, Problem)]
    hint = suggest(name, names) if names else f"Add {name} = evod.Problem(function, genome)."
    raise InputError(f"{place} has no evod.Problem named {name!r}. {hint}")

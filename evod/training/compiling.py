"""How training code is compiled, and where the machine code is kept."""

import os
import shutil
from collections.abc import Callable
from contextlib import suppress
from hashlib import blake2b
from pathlib import Path
from typing import Any, TypeVar

import numba
from numba.core.caching import FunctionCache
from numba.core.runtime import rtsys  # type: ignore[attr-defined]
from platformdirs import user_cache_path

Function = TypeVar("Function", bound=Callable[..., Any])

# No fastmath: it would reorder sums differently for each processor, and call NaN finite.
# Without the GIL, a daemon that trains in a thread of its own goes on meanwhile.
_OPTIONS: dict[str, Any] = {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}


def _cache_folder() -> Path | None:
    """A folder named after the sources, since Numba misses a change in a callee's file."""
    sources = b"".join(path.read_bytes() for path in sorted(Path(__file__).parent.glob("*.py")))
    root = Path(os.environ.get("NUMBA_CACHE_DIR") or user_cache_path("evod"))
    folder = root / blake2b(sources, digest_size=8).hexdigest()
    with suppress(OSError):
        folder.mkdir(parents=True, exist_ok=True)
    return folder if os.access(folder, os.W_OK) else None


_CACHE = _cache_folder()


class _MachineCode(FunctionCache):
    def load_overload(self, signature: Any, context: Any) -> Any:
        """Numba would first import all that compiling needs, and SciPy. Machine code needs none."""
        rtsys.initialize(context)
        with self._guard_against_spurious_io_errors():
            return self._load_overload(signature, context)  # type: ignore[no-untyped-call]


def compiled(function: Function) -> Function:
    """Compile on first call, and keep the machine code if there is anywhere to keep it."""
    config: Any = numba.config
    dispatcher: Any = numba.njit(**_OPTIONS)(function)
    if _CACHE is not None:
        theirs, config.CACHE_DIR = config.CACHE_DIR, str(_CACHE)
        try:
            dispatcher._cache = _MachineCode(function)  # type: ignore[no-untyped-call]
        finally:
            config.CACHE_DIR = theirs
    return dispatcher  # type: ignore[no-any-return]


def inlined(function: Function) -> Function:
    """Compile as a part of each compiled caller."""
    dispatcher: Any = numba.njit(forceinline=True, **_OPTIONS)
    return dispatcher(function)  # type: ignore[no-any-return]


def is_cached(module: str) -> bool:
    return _CACHE is not None and any(_CACHE.glob(f"*/{module}.*.nbc"))


def clear_cache() -> None:
    if _CACHE is not None:
        shutil.rmtree(_CACHE, ignore_errors=True)

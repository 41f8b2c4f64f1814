"""Compile the kernel, or load it, before an experiment's clock starts."""

import logging
from collections.abc import Callable
from functools import cache

from evod.training.compiling import clear_cache, is_cached
from evod.training.processor import warn_if_slow

log = logging.getLogger(__name__)


@cache
def warm_up(rehearse: Callable[[], object], kernel: str = "kernel") -> None:
    """`rehearse` is a tiny trial that calls all the compiled code that real ones will.

    `kernel` names the module that holds most of it.
    """
    warn_if_slow()
    if not is_cached(kernel):
        log.warning(
            "Compiling the kernel for this machine. It takes a few seconds, the first time only."
        )
    try:
        rehearse()
    except Exception:  # A power cut can leave a torn cache file, on which Numba raises anything.
        clear_cache()
        rehearse()

"""Say so if the processor makes the kernel slow."""

import logging

from numba.core.registry import cpu_target

log = logging.getLogger(__name__)


def warn_if_slow() -> None:
    """The kernel rounds a multiply and add once, on any processor, so that histories agree."""
    target, _, features = cpu_target.target_context.codegen().magic_tuple()
    if target.startswith("x86_64") and not {"+fma", "+fma4"} & set(features.split(",")):
        log.warning(
            "This processor has no FMA instructions, so training is many times slower, with the "
            "same results. In a virtual machine, pass the host's processor type through."
        )

"""Ending a long command with Ctrl-C or SIGTERM."""

import signal
from collections.abc import Iterator
from contextlib import contextmanager, suppress


@contextmanager
def until_signalled() -> Iterator[list[int]]:
    """Either ends the block, quietly, and is added to the list. A daemon commits on the way out."""
    received: list[int] = []

    def interrupt(number: int, _frame: object) -> None:
        received.append(number)
        raise KeyboardInterrupt

    for number in signal.SIGINT, signal.SIGTERM:
        signal.signal(number, interrupt)
    with suppress(KeyboardInterrupt):
        yield received


def exit_code(received: list[int]) -> int:
    """As a shell reports it, so that `evod run && evod export` goes no further."""
    return 128 + (received[0] if received else signal.SIGINT)

"""What passes between the daemon and its trainers. On a socket: a length, then a pickle."""

import pickle
from collections.abc import Callable
from functools import partial
from io import BufferedReader, RawIOBase
from struct import Struct
from typing import TYPE_CHECKING, NamedTuple

import cloudpickle

from evod.core.trial import Failure, Result

if TYPE_CHECKING:
    from evod.core.problem import Evaluator

HEADER = Struct("<Q")

READY, BEGUN = "ready", "begun"
"""What a trainer sends besides answers. Any other text is for the log."""


class Job(NamedTuple):
    """What all of an experiment's trials share. It travels to a trainer once."""

    key: int
    make_evaluator: Callable[[], "Evaluator"]
    is_foreign: bool = False
    """Whether it runs a user's code, which may do anything to its process."""
    timeout: float | None = None

    def portable(self) -> "Job":
        """With its problem as bytes, so that a failure to load that is the job's own failure."""
        return self._replace(make_evaluator=partial(_made, cloudpickle.dumps(self.make_evaluator)))


def _made(maker: bytes) -> "Evaluator":
    evaluator: Evaluator = pickle.loads(maker)()
    return evaluator


class Death(NamedTuple):
    """How a trainer ended while it was on a batch."""

    fate: str
    """Such as "signal 11"."""
    failure: Failure | None = None
    """Set if it brought that on itself, and was not killed from outside."""


class Answer(NamedTuple):
    """A trainer's answer to a batch. With no results and no error, the batch was lost."""

    results: list[Result] | None = None
    seconds: float = 0.0
    error: str | None = None
    death: Death | None = None


def frame(message: object) -> bytes:
    body = pickle.dumps(message, pickle.HIGHEST_PROTOCOL)
    return HEADER.pack(len(body)) + body


def read_exactly(stream: RawIOBase | BufferedReader, size: int) -> bytes:
    parts = []
    while size:
        if not (part := stream.read(size)):
            raise EOFError
        parts.append(part)
        size -= len(part)
    return b"".join(parts)


def receive(stream: RawIOBase | BufferedReader) -> object:
    """Blocks. Raises `EOFError` if the other side is gone."""
    (size,) = HEADER.unpack(read_exactly(stream, HEADER.size))
    return pickle.loads(read_exactly(stream, size))

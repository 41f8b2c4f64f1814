"""Messages between the daemon and its own child processes: a length, then a pickle."""

import pickle
from struct import Struct

HEADER = Struct("<Q")

READY, ALIVE = "ready", "alive"
"""What a trainer sends besides answers. Any other text is for the log."""


def frame(message: object) -> bytes:
    body = pickle.dumps(message, pickle.HIGHEST_PROTOCOL)
    return HEADER.pack(len(body)) + body

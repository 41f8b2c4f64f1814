"""Values with arrays in them, as bytes: a line of JSON, then the arrays' raw contents.

Unlike a pickle, nothing in it can run.
"""

import json
import math
from typing import Any

import numpy as np

from evod.core.errors import EvodError


def pack(value: Any) -> bytes:
    contents: list[Any] = []

    def set_aside(array: Any) -> dict[str, Any]:
        array = np.asarray(array)
        contents.append(np.ascontiguousarray(array).reshape(-1).view(np.uint8))
        return {"$array": array.dtype.str, "shape": array.shape}

    return b"".join([json.dumps(value, default=set_aside).encode(), b"\n", *contents])


def unpack(content: bytes) -> Any:
    """Tuples come back as lists."""
    try:
        return _unpacked(content)
    except (ValueError, TypeError, KeyError):
        raise EvodError(
            "The database is damaged: a stored value is cut short or garbled. Go on from a backup."
        ) from None


def _unpacked(content: bytes) -> Any:
    offset = content.index(b"\n") + 1

    def take_back(found: dict[str, Any]) -> Any:
        nonlocal offset
        if "$array" not in found:
            return found
        array = np.frombuffer(content, found["$array"], math.prod(found["shape"]), offset)
        offset += array.nbytes
        return array.reshape(found["shape"]).copy()

    return json.loads(content[:offset], object_hook=take_back)

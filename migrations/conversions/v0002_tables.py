"""A table that 0.1.0 stored, in the parts of schema 0002."""

import json
import math
import struct
from typing import Any


def convert(parts: dict[str, bytes], settings: dict[str, Any]) -> dict[str, bytes]:
    """It gets no sample to calibrate on, so that its models answer just as they did."""
    about = json.loads(parts["about"])
    about["preprocessing"]["description"] = {"metric": about["summary"]["metric"]}
    return parts | {"about": json.dumps(about).encode(), "sample": b"null\n"}


def with_margin(weights: bytes, score: float | None, rows: int) -> bytes:
    """A member's state, with the margin that 0.1.0 gave it. So the same one is recommended."""
    margin = max(math.sqrt((1 - (score or 0.0) + 1 / rows) / rows), 0.003)
    line, _, arrays = weights.partition(b"\n")
    fields = json.loads(line) | {"margin": {"$array": "<f8", "shape": [1]}}
    return json.dumps(fields).encode() + b"\n" + arrays + struct.pack("<d", margin)

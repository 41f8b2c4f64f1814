"""A table that 0.1.0 stored, in the parts of schema 0002."""

import json
from typing import Any


def convert(parts: dict[str, bytes], settings: dict[str, Any]) -> dict[str, bytes]:
    """It gets no sample to calibrate on, so that its models answer just as they did."""
    about = json.loads(parts["about"])
    about["preprocessing"]["description"] = {"metric": about["summary"]["metric"]}
    return parts | {"about": json.dumps(about).encode(), "sample": b"null\n"}

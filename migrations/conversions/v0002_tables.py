"""A table that 0.1.0 stored, in the parts of schema 0002."""

from typing import Any


def convert(parts: dict[str, bytes], settings: dict[str, Any]) -> dict[str, bytes]:
    return parts

"""Checking what a user wrote against a model of settings."""

from collections.abc import Mapping, Sequence
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError

from evod.core.errors import InputError, suggest

Checked = TypeVar("Checked", bound=BaseModel)
Written = Mapping[str, Any]
"""Settings as a config file has them, with a mapping for each section."""


def merge(*layers: Written) -> dict[str, Any]:
    """Later layers win, key by key within a section."""
    merged: dict[str, Any] = {}
    for layer in layers:
        for key, value in layer.items():
            both_are_sections = isinstance(value, dict) and isinstance(merged.get(key), dict)
            merged[key] = merged[key] | value if both_are_sections else value
    return merged


def nested(dotted: Written) -> dict[str, Any]:
    """From keys such as "search.bias" to sections."""
    pairs = ((*key.partition("."), value) for key, value in dotted.items())
    return merge(*({first: {rest: value} if dot else value} for first, dot, rest, value in pairs))


def check(model: type[Checked], written: Written, also: Sequence[str] = ()) -> Checked:
    """Validate, and name the first thing that is wrong. `also` are keys that were taken out."""
    try:
        return model.model_validate(_plain(written))
    except ValidationError as invalid:
        error = invalid.errors()[0]
    path = []
    section: type[BaseModel] = model
    for key in map(str, error["loc"]):
        path.append(key)
        if key not in section.model_fields:
            raise InputError(
                f"{'.'.join(path)}: unknown key. {_nearest(key, section, model, also)}"
            )
        inner = section.model_fields[key].annotation
        if not (isinstance(inner, type) and issubclass(inner, BaseModel)):
            break
        section = inner
    problem = "should be a section" if error["type"] == "model_type" else error["msg"]
    problem = problem.removeprefix("Input ").removeprefix("Value error, ")
    raise InputError(f"{'.'.join(path)}: {problem}, not {error['input']!r}.")


def _plain(value: Any) -> Any:
    """As a config file would hold it. From Python come tuples, and NumPy's numbers and arrays."""
    if isinstance(value, Mapping):
        return {key: _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    return value.tolist() if hasattr(value, "tolist") and not isinstance(value, type) else value


def _nearest(key: str, section: type[BaseModel], top: type[BaseModel], also: Sequence[str]) -> str:
    if key in top.model_fields or key in also:
        return "It belongs outside this section."
    for name, field in top.model_fields.items():
        if key in getattr(field.annotation, "model_fields", ()):
            return f"Did you mean '{name}.{key}'?"
    return suggest(key, [*section.model_fields, *(also if section is top else ())])

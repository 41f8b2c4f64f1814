"""What the user says about a file, in place of what would be inferred."""

from dataclasses import dataclass, fields
from typing import Any, Self

from evod.core.errors import InputError, suggest

_CHOICES = {"decimal": [".", ","], "date_order": ["dmy", "mdy"]}


@dataclass(frozen=True)
class Overrides:
    """Each is the key of `TableSettings` with its name. None leaves it to the file."""

    separator: str | None = None
    charset: str | None = None
    sheet: str | None = None
    header: int | None = None
    decimal: str | None = None
    date_order: str | None = None
    case: str | None = None
    missing: tuple[str, ...] = ()
    not_missing: tuple[str, ...] = ()

    @classmethod
    def of(cls, keys: dict[str, Any]) -> Self:
        """From those of `keys` that are overrides."""
        given = {field.name: keys[field.name] for field in fields(cls) if field.name in keys}
        for name in given.keys() & {"missing", "not_missing"}:
            codes = given[name] if isinstance(given[name], list | tuple) else [given[name]]
            given[name] = tuple(map(str, codes))
        return cls(**given)

    @classmethod
    def checked(cls, keys: dict[str, Any]) -> Self:
        """For new rows. What makes a category was settled in training."""
        names = [field.name for field in fields(cls) if field.name not in ("case", "not_missing")]
        for key, value in keys.items():
            if key not in names:
                raise InputError(f"{key}: unknown key. {suggest(key, names)}")
            if value not in (*_CHOICES.get(key, [value]), None):
                raise InputError(f"{key}: should be one of {_CHOICES[key]}, not {value!r}.")
        return cls.of(keys)

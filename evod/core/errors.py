"""Errors that are shown to the user as one message, with no traceback."""

import re
from collections.abc import Iterable
from difflib import get_close_matches

_PASSWORD = re.compile(r"(:/+[^\s:/]*:)\S*(?=@)|(password=)[^\s&]+", re.IGNORECASE)
_CONTROL = re.compile(r"[\x00-\x09\x0b-\x1f\x7f-\x9f\ud800-\udfff]")


def tame(text: str) -> str:
    """Users' text, with nothing that could steer a terminal or that a database would refuse."""
    return _CONTROL.sub("\N{REPLACEMENT CHARACTER}", text)


def without_passwords(text: str) -> str:
    """For messages that quote what the user wrote, which may be a URL in the wrong place."""
    return _PASSWORD.sub(r"\1\2***", text)


class EvodError(Exception):
    """Something failed. The message says what, where, and what to do next."""

    exit_code = 1

    def __init__(self, message: str) -> None:
        super().__init__(tame(without_passwords(message)))


class InputError(EvodError, ValueError):
    """What the user gave is wrong, and nothing was written."""

    exit_code = 2


def suggest(word: str, choices: Iterable[str]) -> str:
    """A sentence that names the nearest of `choices`, or else the first few of them."""
    by_folded = {choice.casefold(): choice for choice in choices}
    if near := get_close_matches(word.casefold(), by_folded, n=1):
        return f"Did you mean {by_folded[near[0]]!r}?"
    names = list(by_folded.values())
    return f"Choose from: {', '.join(names[:20])}{', ...' if len(names) > 20 else ''}."

"""Links that no network may have, written as `SOURCE>DESTINATION`."""

from collections.abc import Collection, Mapping, Sequence
from typing import TypeVar

from evod.core.errors import InputError, suggest

End = TypeVar("End")


def forbidden(rules: Sequence[str], ends: Mapping[str, Collection[End]]) -> set[tuple[End, End]]:
    """The links that the rules name. `ends` has the units, or blocks, that each word stands for."""
    links: set[tuple[End, End]] = set()
    for rule in rules:
        source, arrow, destination = (part.strip() for part in rule.partition(">"))
        if not arrow:
            raise InputError(f"network.forbid: {rule!r} should read like 'inputs>outputs'.")
        for word in source, destination:
            if word not in ends:
                raise InputError(f"network.forbid: {word!r} is unknown. {suggest(word, ends)}")
        links |= {(a, b) for a in ends[source] for b in ends[destination]}
    return links
